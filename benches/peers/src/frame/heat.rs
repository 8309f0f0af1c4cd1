//! One case: renderers take turns along a path, and their pictures are compared.

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use cull2d::{Camera, Scene};

use super::Result;
use super::entrant::{Entrant, Feed, Times};
use super::picture::MOST_DIFFERENCE;
use super::scenes::Motion;

/// Unless a count is given, a case ends at the most frames, or past the least once its time is up.
const FRAMES: std::ops::RangeInclusive<u32> = 2..=24;
const TIME: Duration = Duration::from_millis(1000);

/// Whether to time another frame, after `done` of them since `start`.
pub fn goes_on(count: Option<NonZeroU32>, done: u32, start: Instant) -> bool {
    let by_time = done < *FRAMES.start() || (done < *FRAMES.end() && start.elapsed() < TIME);
    count.map_or(by_time, |count| done < count.get())
}

pub struct Heat<'a> {
    pub scene: &'a Scene<u32>,
    pub home: Camera,
    pub motion: Motion,
    pub frames: Option<NonZeroU32>,
}

/// How one renderer did.
pub struct Score {
    pub name: &'static str,
    /// The mean, so that the frames in which we make meshes count. `None` if its picture differs.
    pub ns: Option<f64>,
    /// From the first renderer's picture: the greater of that in the first frame and in the last.
    pub difference: f64,
}

impl std::fmt::Display for Score {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let time = self.ns.map_or("LEFT OUT".to_owned(), |ns| format!("{:.3} ms", ns / 1e6));
        write!(formatter, "{} {time} (differs {:.1}%)", self.name, self.difference * 100.0)
    }
}

impl Heat<'_> {
    /// Frame 0 warms up; the others are timed.
    pub fn run(
        &self,
        lanes: &mut [(&mut dyn Entrant, Feed)],
        metric: fn(Times) -> Duration,
    ) -> Result<Vec<Score>> {
        let score = |lane: &(&mut dyn Entrant, _)| Score {
            name: lane.0.name(),
            ns: Some(0.0),
            difference: 0.0,
        };
        let mut scores: Vec<_> = lanes.iter().map(score).collect();
        for (entrant, feed) in lanes.iter_mut() {
            entrant.frame(self.scene, &self.home, *feed)?;
        }
        check_pictures(lanes, &mut scores)?;

        let (start, mut done) = (Instant::now(), 0);
        while goes_on(self.frames, done, start) {
            done += 1;
            let camera = self.motion.camera(self.home, done);
            // A frame leaves the caches cold for the next, so who follows whom alternates.
            let mut turns: Vec<_> = lanes.iter_mut().zip(&mut scores).collect();
            if done % 2 == 0 {
                turns[1..].reverse();
            }
            for ((entrant, feed), score) in turns {
                if let Some(mean) = &mut score.ns {
                    let ns = metric(entrant.frame(self.scene, &camera, *feed)?).as_secs_f64() * 1e9;
                    *mean += (ns - *mean) / f64::from(done);
                }
            }
        }
        check_pictures(lanes, &mut scores)?;
        Ok(scores)
    }
}

fn check_pictures(lanes: &mut [(&mut dyn Entrant, Feed)], scores: &mut [Score]) -> Result {
    let first = lanes[0].0.picture()?;
    for ((entrant, _), score) in lanes.iter_mut().zip(scores).skip(1) {
        if score.ns.is_some() {
            score.difference = score.difference.max(entrant.picture()?.difference(&first));
            score.ns.take_if(|_| score.difference > MOST_DIFFERENCE);
        }
    }
    Ok(())
}
