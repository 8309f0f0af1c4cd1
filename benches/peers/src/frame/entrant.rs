//! What is timed, and how a peer is handed a scene.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;
use cull2d::kurbo::Affine;
use cull2d::{Camera, CullMode, Scene, View};

use super::Result;
use super::display_list::{Canvas, DisplayList, Painter};
use super::picture::Picture;

/// What a renderer is given in each frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feed {
    /// What survives an `exact` cull. A peer is not charged for the cull.
    Survivors,
    /// The same, with the cull and the walk of its list on the clock.
    Culled,
    /// The whole scene. We cull it with `detail`.
    Everything,
}

#[derive(Clone, Copy, Default)]
pub struct Times {
    /// The calling thread's CPU time, with the submit, which vello does not keep apart.
    pub cpu: Duration,
    /// The time until the picture is done.
    pub whole: Duration,
}

impl Times {
    /// Times `submit`, and then `wait` too.
    pub fn of(submit: impl FnOnce() -> Result, wait: impl FnOnce() -> Result) -> Result<Self> {
        let (start, thread_start) = (Instant::now(), ThreadTime::now());
        submit()?;
        let cpu = thread_start.elapsed();
        wait()?;
        Ok(Self { cpu, whole: start.elapsed() })
    }
}

/// A renderer in a race.
pub trait Entrant {
    fn name(&self) -> &'static str;
    /// Drops all that was kept for the last scene.
    fn forget_scene(&mut self);
    fn frame(&mut self, scene: &Scene<u32>, camera: &Camera, feed: Feed) -> Result<Times>;
    /// The latest frame.
    fn picture(&mut self) -> Result<Picture>;
}

/// Another renderer, which draws over white.
pub trait Peer {
    type Canvas: Canvas;

    fn submit(&mut self, calls: &DisplayList<Self::Canvas>, shift: Affine) -> Result;
    fn picture(&mut self) -> Result<Picture>;

    /// The device that it draws on, if any.
    fn device(&self) -> Option<cull2d::wgpu::Device> {
        None
    }

    /// Is told, off the clock, of calls that will be submitted in every frame.
    fn retain(&mut self, _: &DisplayList<Self::Canvas>) {}

    fn submit_retained(&mut self, calls: &DisplayList<Self::Canvas>, shift: Affine) -> Result {
        self.submit(calls, shift)
    }
}

/// A CPU renderer as a peer.
pub struct OnCpu<P>(pub P);

impl<P: Painter> Peer for OnCpu<P> {
    type Canvas = P::Canvas;

    fn submit(&mut self, calls: &DisplayList<P::Canvas>, shift: Affine) -> Result {
        self.0.paint(calls, shift);
        Ok(())
    }

    fn picture(&mut self) -> Result<Picture> {
        Ok(Picture::new(self.0.pixels()))
    }
}

/// A peer, with the scene in its own types. Paths and paints are made once.
pub struct Rig<P: Peer> {
    name: &'static str,
    peer: P,
    view: View,
    survivors: DisplayList<P::Canvas>,
    /// A flat list of the whole scene, and the transform from its pixels back to the scene.
    everything: Option<(DisplayList<P::Canvas>, Affine)>,
}

impl<P: Peer> Rig<P> {
    pub fn new(name: &'static str, peer: P) -> Self {
        Self { name, peer, view: View::new(), survivors: DisplayList::new(), everything: None }
    }
}

impl<P: Peer> Entrant for Rig<P> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forget_scene(&mut self) {
        (self.survivors, self.everything) = (DisplayList::new(), None);
    }

    fn frame(&mut self, scene: &Scene<u32>, camera: &Camera, feed: Feed) -> Result<Times> {
        let Self { peer, view, survivors, everything, .. } = self;
        let device = peer.device();
        let wait = || device.iter().try_for_each(wait_for);
        match feed {
            Feed::Survivors => {
                survivors.record(&scene.cull(camera, view));
                Times::of(|| peer.submit(survivors, Affine::IDENTITY), wait)
            }
            Feed::Culled => {
                let submit = || {
                    survivors.record(&scene.cull(camera, view));
                    peer.submit(survivors, Affine::IDENTITY)
                };
                Times::of(submit, wait)
            }
            Feed::Everything => {
                let (calls, to_scene) = everything.get_or_insert_with(|| {
                    // So large that the layers' areas, in whole pixels, stay tight in a close view.
                    let overview = Camera::fit(scene.bounds(), [1 << 16; 2]);
                    let mut calls = DisplayList::new();
                    calls.record(&scene.cull(&overview, &mut View::with_mode(CullMode::None)));
                    peer.retain(&calls);
                    (calls, overview.transform().inverse())
                });
                Times::of(|| peer.submit_retained(calls, camera.transform() * *to_scene), wait)
            }
        }
    }

    fn picture(&mut self) -> Result<Picture> {
        self.peer.picture()
    }
}

pub fn wait_for(device: &cull2d::wgpu::Device) -> Result {
    device.poll(cull2d::wgpu::PollType::wait_indefinitely())?;
    Ok(())
}
