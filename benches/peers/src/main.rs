//! cull2d against other libraries.

#[cfg(feature = "renderers")]
mod frame;
mod index;
mod race;
mod report;

use std::{path::PathBuf, process::ExitCode};

use cull2d::index::SimdLevel;

const USAGE: &str = "\
usage: cull2d-peers SUITE [--json] [--only=WORDS]... [--simd=LEVEL] [--frames=N] [FILE.svg]...

SUITE is one of
  index         queries, builds and moves, against the fastest peer of each case
  index-limits  the index after many edits, at ten million boxes, and in special uses
  frame         whole frames, against vello_gpu, vello, vello_cpu and tiny-skia
  load          the time to the first frame, against usvg's parsing
  resvg         the CPU part of a warm frame of each file, against resvg
The last three need the default feature `renderers`.

--json        print one JSON object for each case
--only=WORDS  run the cases whose group and name have all these words, as in 'jump 1M 1%'
--simd=LEVEL  make our queries use avx512, avx2, neon or another level that this CPU has
--frames=N    time just so many frames of each case, however long they take
FILE.svg      add this file to the cases; the suites that draw also take gen:KIND:COUNT";

/// The command line.
#[derive(Default)]
pub struct Options {
    pub suite: String,
    pub json: bool,
    pub only: Vec<String>,
    pub simd: Option<SimdLevel>,
    pub frames: Option<std::num::NonZeroU32>,
    pub files: Vec<PathBuf>,
}

impl Options {
    fn parse(mut args: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self { suite: args.next().ok_or("name a suite")?, ..Self::default() };
        for arg in args {
            match arg.split_once('=') {
                Some(("--only", words)) => options.only.push(words.to_owned()),
                Some(("--simd", name)) => {
                    let level = SimdLevel::available().find(|level| level.name() == name);
                    options.simd = Some(level.ok_or(format!("this CPU has no level {name}"))?);
                }
                Some(("--frames", count)) => {
                    options.frames = Some(count.parse().or(Err("--frames takes a count above 0"))?);
                }
                _ if arg == "--json" => options.json = true,
                _ if arg.starts_with('-') => return Err(format!("unknown option {arg}")),
                _ => options.files.push(arg.into()),
            }
        }
        Ok(options)
    }

    /// Whether `--only` lets the case run.
    pub fn wants(&self, group: &str, case: &str) -> bool {
        let has = |word: &str| word == group || case.split(' ').any(|part| part == word);
        self.only.is_empty() || self.only.iter().any(|words| words.split_whitespace().all(has))
    }
}

fn main() -> ExitCode {
    let outcome =
        Options::parse(std::env::args().skip(1)).and_then(|options| match options.suite.as_str() {
            "index" => Ok(index::compare(&options)),
            "index-limits" => Ok(index::limits(&options)),
            #[cfg(feature = "renderers")]
            "frame" => Ok(frame::compare(&options).map_err(|error| error.to_string())),
            #[cfg(feature = "renderers")]
            "load" => Ok(frame::load(&options).map_err(|error| error.to_string())),
            #[cfg(feature = "renderers")]
            "resvg" => Ok(frame::against_resvg(&options).map_err(|error| error.to_string())),
            other => Err(format!("unknown suite {other}")),
        });
    match outcome {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(bad_input)) => {
            eprintln!("error: {bad_input}");
            ExitCode::FAILURE
        }
        Err(bad_usage) => {
            eprintln!("error: {bad_usage}\n\n{USAGE}");
            ExitCode::from(2)
        }
    }
}
