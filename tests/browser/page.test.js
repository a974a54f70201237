// The live page in Chromium, fed by the real program.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { after, test } from "node:test";

import { Run } from "../../src/output/web/page/run.js";
import { launchBrowser, openPage, playNoise, startOdonto } from "./support.js";

/** @import { Page } from "playwright-core" */
/** @import { Message } from "../../src/output/web/page/types.js" */

const PIPE = "run --input - --rate 48000 --channels 2 --set watch.quiet_minutes=0.03".split(" ");

const browser = await launchBrowser();
after(() => browser.close());

/**
 * Waits until a canvas holds some strong colour, as no axis or label does. With `warm`, it must be orange.
 * @param {Page} page
 * @param {string} id
 */
function waitForInk(page, id, warm = false) {
  const hasInk = (/** @type {{ id: string, warm: boolean }} */ { id, warm }) => {
    const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById(id));
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
    let inked = 0;
    for (let at = 0; at < pixels.length; at += 4) {
      const warmth = pixels[at] - pixels[at + 2];
      if (pixels[at + 3] === 255 && (warm ? warmth : Math.abs(warmth)) > 100) inked++;
    }
    return inked > 30;
  };
  return page.waitForFunction(hasInk, { id, warm }, { polling: 200 });
}

test("the demo is drawn, labelled as not live, and raises an alarm that is seen and heard", async (t) => {
  const { url } = await startOdonto(t, ["demo"]);
  const { page, shows } = await openPage(t, browser, url);
  await shows("#liveness", "NOT LIVE");
  await shows("#state", "ANIMAL");
  await shows("#claim", /^not live/);
  await shows("#detections tr", /whistle.*\d° ±\d/);
  await shows("#detections tr", /clicks.*\d° ±\d/);
  await waitForInk(page, "spectrogram");
  await waitForInk(page, "spectrogram", true);
  for (const id of ["bearing", "amplitude", "interval"]) await waitForInk(page, id);
  const size = await page.evaluate(() => [document.documentElement.scrollWidth, document.documentElement.scrollHeight]);
  assert.deepEqual(size, [1366, 768]);

  await page.evaluate(() => {
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (when) {
      document.body.dataset.notes = `${document.body.dataset.notes ?? ""}♪`;
      start.call(this, when);
    };
  });
  await page.click("#sound");
  // Three notes prove the speaker, and three more are the alarm.
  await page.waitForSelector("body.alarm[data-notes^='♪♪♪♪♪♪']");
  await page.click("#acknowledge");
  await page.waitForSelector("body:not(.alarm)");

  const oldest = await page.locator("#detections tr", { hasText: "whistle" }).last().textContent();
  await page.reload();
  await shows("#detections tr", String(oldest));
});

test("the clock counts on a live input, and every break in listening shows", async (t) => {
  const odonto = await startOdonto(t, PIPE);
  const player = playNoise(t, odonto.input);
  const { page, shows } = await openPage(t, browser, odonto.url);
  await shows("#liveness", /^LIVE$/);
  await shows("#state", "QUIET");
  await shows("#claim", /^no toothed whale detected in [\d.]+–[\d.]+ kHz for \d+ seconds?$/);

  player.levels = [0, 32_767];
  await shows(".meter", /ch 0.*DEAD/);
  await shows(".meter", /ch 1.*CLIP/);
  await shows("#state", "NOT LISTENING");
  await shows("#reset", "masking");
  await page.waitForSelector("body.alarm");

  player.stop();
  await shows("#claim", "no audio comes");

  await odonto.kill();
  await shows("#disconnected", "DISCONNECTED");
  await shows("#state", "UNKNOWN");
  await shows("#quiet", "unknown");

  playNoise(t, (await startOdonto(t, PIPE, new URL(odonto.url).host)).input);
  await shows("#state", "QUIET");
  await page.locator("#disconnected").waitFor({ state: "hidden" });
});

test("the ship's position comes from the GPS, and goes when the fix is stale", async (t) => {
  const [spare, ship] = [createSocket("udp4"), createSocket("udp4")];
  await once(spare.bind(0, "127.0.0.1"), "listening");
  const { port } = spare.address();
  spare.close();
  const { url } = await startOdonto(t, ["demo", "--set", `gps.udp=127.0.0.1:${port}`, "--set", "gps.max_age_s=1"]);
  const receiver = setInterval(() => {
    const time = new Date().toISOString().slice(11, 22).replaceAll(":", "");
    const body = `GPRMC,${time},A,5630.250,N,00605.500,W,8.0,45.0,010125,,`;
    const checksum = Buffer.from(body).reduce((sum, byte) => sum ^ byte);
    ship.send(`$${body}*${checksum.toString(16).padStart(2, "0")}\r\n`, port, "127.0.0.1");
  }, 200);
  t.after(() => {
    clearInterval(receiver);
    ship.close();
  });
  const { shows } = await openPage(t, browser, url);
  await shows("#position", "56°30.250′N 6°05.500′W, course 045°");
  clearInterval(receiver);
  await shows("#position", "no GPS fix");
});

test("text from the settings stays text", async (t) => {
  const markup = "<img src=x id=injected>";
  const { url } = await startOdonto(t, ["demo", "--set", `gps.serial_port=${markup}`]);
  const { page, shows } = await openPage(t, browser, url);
  await shows("#faults li", markup);
  assert.equal(await page.locator("#injected").count(), 0);
});

test("what the page holds stays bounded through twelve hours of one endless buzz", () => {
  const run = new Run();
  const add = (/** @type {object} */ message) => run.add(/** @type {Message} */ (message));
  let most = 0;
  for (let time_s = 0; time_s < 12 * 3600; time_s += 10) {
    const click_time_s = Array.from({ length: 1500 }, (_, index) => time_s + index / 150);
    add({ type: "click_train", id: 1, click_time_s, click_level_dbfs: [], click_bearing_deg: [] });
    add({ type: "whistle", id: time_s + 2, time_s: [time_s, time_s + 1] });
    add({ type: "health", time_s: time_s + 10 });
    most = Math.max(most, run.trains.get(1)?.clicks.length ?? 0);
  }
  assert.ok(most > 100_000 && most < 160_000, `${most} clicks`);
  assert.ok(run.whistles.length <= 180);
  assert.ok(run.completeFrom_s > run.now_s - 1800, "the page owns up to what it dropped early");
});
