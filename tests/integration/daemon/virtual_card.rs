//! A sound card for the tests: the monitor of a null sink in a private PulseAudio, behind an ALSA name.

use std::{
    fs,
    process::{Command, Stdio},
};

use odonto::audio::Format;

use super::harness::{Process, Site, wait_for};

pub const INPUT: &str = "device:alsa:virtual";

pub struct VirtualCard<'a> {
    site: &'a Site,
    format: Format,
}

impl<'a> VirtualCard<'a> {
    pub fn new(site: &'a Site, format: Format) -> Self {
        let pcm = r#"pcm.virtual { type pulse; device "water.monitor"; hint { show on; description "Virtual card" } }"#;
        fs::write(site.path("asound.conf"), pcm).unwrap();
        Self { site, format }
    }

    /// Keeps a command away from the machine's own sound system.
    pub fn isolate<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.envs(["HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"].map(|name| (name, self.site.path(""))));
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.site.path("no-bus").display()));
        command.env("ALSA_CONFIG_PATH", self.site.path("asound.conf"));
        command.env("PULSE_SERVER", format!("unix:{}", self.site.path("pulse.sock").display()))
    }

    /// Killing the server unplugs the card, and stopping it freezes the card.
    pub fn plug_in(&self) -> Process {
        let Format { rate_hz, channels } = self.format;
        let mut server = Command::new("pulseaudio");
        server.args([
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "--disable-shm",
            "--realtime=no",
        ]);
        server.args([
            "-L",
            &format!(
                "module-null-sink sink_name=water format=float32le rate={rate_hz} channels={channels} norewinds=1"
            ),
        ]);
        server.args([
            "-L",
            &format!("module-native-protocol-unix auth-anonymous=1 socket={}", self.site.path("pulse.sock").display()),
        ]);
        let server = Process::start(self.isolate(&mut server).stderr(Stdio::null()));
        wait_for("PulseAudio", || {
            self.isolate(Command::new("pactl").arg("info")).output().unwrap().status.success().then_some(())
        });
        server
    }

    pub fn play(&self, samples: &[f32]) {
        let mut player = Command::new("pacat");
        player.args(["--device=water", "--raw", "--format=float32le", "--latency-msec=1000"]);
        player.args([format!("--rate={}", self.format.rate_hz), format!("--channels={}", self.format.channels)]);
        let mut player = Process::start(self.isolate(&mut player).stdin(Stdio::piped()));
        player.feed(samples);
        player.succeeds();
    }

    /// `odonto run` on this card.
    pub fn daemon(&self, Format { rate_hz, channels }: Format) -> Command {
        let mut run = self.site.odonto(&[
            "run",
            "--input",
            INPUT,
            "--rate",
            &rate_hz.to_string(),
            "--channels",
            &channels.to_string(),
        ]);
        self.isolate(&mut run);
        run
    }
}
