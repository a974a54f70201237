// Starts the program and the browser, and cleans up after them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */

/** Only a failure waits this long. */
const PATIENCE_MS = 60_000;

export const launchBrowser = () => chromium.launch({ executablePath: process.env.CHROMIUM });

/**
 * Runs odonto with its page on, until the test ends.
 * @param {TestContext} test
 * @param {string[]} words
 */
export async function startOdonto(test, words, address = "127.0.0.1:0") {
  const folder = mkdtempSync(join(tmpdir(), "odonto-"));
  const places = ["--web", address, "--socket", join(folder, "socket"), "--state-dir", folder];
  const child = spawn(process.env.ODONTO ?? "odonto", [...words, ...places]);
  const exited = once(child, "exit");
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  test.after(() => kill().then(() => rmSync(folder, { recursive: true })));
  child.stdout.resume();
  // Audio may still be on its way when the program is killed.
  child.stdin.on("error", () => {});

  const log = [];
  for await (const line of createInterface(child.stderr)) {
    const url = /http:\/\/\S+\//.exec(line)?.[0];
    if (url) {
      child.stderr.resume();
      return { url, input: child.stdin, kill };
    }
    log.push(line);
  }
  throw new Error(`odonto served no page:\n${log.join("\n")}`);
}

/**
 * Opens the page on a small laptop's screen. The test fails if a script throws or another server is asked for anything.
 * @param {TestContext} test
 * @param {import("playwright-core").Browser} browser
 * @param {string} url
 */
export async function openPage(test, browser, url) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  page.setDefaultTimeout(PATIENCE_MS);
  /** @type {string[]} */
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && complaints.push(message.text()));
  test.after(() => page.close().then(() => assert.deepEqual(complaints, [])));
  await page.goto(url);
  /** @type {(selector: string, hasText: string | RegExp) => Promise<void>} */
  const shows = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  return { page, shows };
}

/**
 * Plays noise into a pipe in real time, as 16-bit stereo at 48 kHz. Change `levels` to change each channel's peak.
 * @param {TestContext} test
 * @param {NodeJS.WritableStream} pipe
 */
export function playNoise(test, pipe) {
  const player = { levels: [100, 100], stop: () => clearInterval(timer) };
  const started = performance.now();
  let [sent, seed] = [0, 1];
  const random = () => (seed = (seed * 48_271) % 0x7fff_ffff) / 0x4000_0000 - 1;
  const timer = setInterval(() => {
    const length = 2 * Math.floor(48 * (performance.now() - started)) - sent;
    pipe.write(new Uint8Array(Int16Array.from({ length }, (_, index) => player.levels[index % 2] * random()).buffer));
    sent += length;
  }, 20);
  test.after(player.stop);
  return player;
}
