//! The `frame` suite. Under each case, standard error gets every renderer's time.
//!
//! - `cpu`: our CPU time, the cull included, against that of GPU peers handed only the survivors.
//! - `whole`: our frame under `detail`, against that of GPU peers given the whole scene.
//! - `host`: a CPU renderer behind our cull, against the same one given the whole scene.
//!
//! Peers are not asked to draw what `display_list.rs` leaves out, which can only save them time. A
//! peer whose picture differs from ours is left out of the case.

use std::collections::BTreeMap;

use cull2d::View;
use cull2d::generate::holding_share;

use super::entrant::{Entrant, Feed, OnCpu, Rig, Times};
use super::gpu_peers::{Vello, VelloGpu};
use super::heat::{Heat, Score};
use super::ours::Ours;
use super::scenes::{Motion, Source};
use super::skia::TinySkia;
use super::sparse_strips::VelloCpu;
use super::{Result, SIZE};
use crate::{Options, race::Outcome, report::Report};

const SCENES: [&str; 4] =
    ["gen:scatter:100000", "gen:canvas:100000", "gen:map:100000", "gen:stack:3000"];
const VISIBLE_PERCENT: [f64; 4] = [0.1, 1.0, 10.0, 100.0];

#[derive(Clone, Copy)]
enum Race {
    Cpu,
    Whole,
    /// A position in [`Field::hosts`].
    Host(usize),
}

/// Each race with its group, the end of its cases' names, and the greatest share that it is run at.
const RACES: [(Race, &str, &str, f64); 4] = [
    (Race::Cpu, "cpu", "", 100.0),
    (Race::Whole, "whole", "", 100.0),
    (Race::Host(0), "host", " vello_cpu", 1.0),
    (Race::Host(1), "host", " tiny-skia", 1.0),
];

/// Every renderer.
struct Field {
    ours: Ours,
    gpu_peers: [Box<dyn Entrant>; 2],
    /// Each CPU renderer in its forms, once to go behind our cull and once to go alone.
    hosts: [[Vec<Box<dyn Entrant>>; 2]; 2],
}

impl Field {
    fn new() -> Result<Self> {
        let ours = Ours::new()?;
        let cores = std::thread::available_parallelism()?.get().min(8) as u16;
        let vello_cpu = |_| -> Vec<Box<dyn Entrant>> {
            vec![
                Box::new(Rig::new("vello_cpu", OnCpu(VelloCpu::new(SIZE, 0)))),
                Box::new(Rig::new("vello_cpu threads", OnCpu(VelloCpu::new(SIZE, cores)))),
            ]
        };
        let tiny_skia = |_| -> Vec<Box<dyn Entrant>> {
            vec![Box::new(Rig::new("tiny-skia", OnCpu(TinySkia::new(SIZE))))]
        };
        Ok(Self {
            gpu_peers: [
                Box::new(Rig::new("vello_gpu", VelloGpu::new(&ours.gpu))),
                Box::new(Rig::new("vello", Vello::new(&ours.gpu)?)),
            ],
            hosts: [std::array::from_fn(vello_cpu), std::array::from_fn(tiny_skia)],
            ours,
        })
    }

    fn forget_scene(&mut self) {
        self.ours.forget_scene();
        let peers = self.gpu_peers.iter_mut().chain(self.hosts.iter_mut().flatten().flatten());
        peers.for_each(|peer| peer.forget_scene());
    }

    /// The scores of our side, and of the other.
    fn run(&mut self, race: Race, heat: &Heat<'_>) -> Result<[Vec<Score>; 2]> {
        fn fed(entrants: &mut [Box<dyn Entrant>], feed: Feed) -> Vec<(&mut dyn Entrant, Feed)> {
            entrants.iter_mut().map(|entrant| (entrant.as_mut() as _, feed)).collect()
        }
        let (mut lanes, peers) = match race {
            Race::Host(host) => {
                let [culled, alone] = &mut self.hosts[host];
                (fed(culled, Feed::Culled), fed(alone, Feed::Everything))
            }
            Race::Cpu | Race::Whole => {
                let feed = if let Race::Cpu = race { Feed::Survivors } else { Feed::Everything };
                (vec![(&mut self.ours as _, feed)], fed(&mut self.gpu_peers, feed))
            }
        };
        let our_count = lanes.len();
        lanes.extend(peers);
        let metric: fn(Times) -> _ =
            if let Race::Cpu = race { |times| times.cpu } else { |times| times.whole };
        let mut ours = heat.run(&mut lanes, metric)?;
        let peers = ours.split_off(our_count);
        Ok([ours, peers])
    }
}

fn fastest(scores: &[Score]) -> Option<(&'static str, f64)> {
    scores
        .iter()
        .filter_map(|score| Some((score.name, score.ns?)))
        .min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Runs the groups `cpu`, `whole` and `host`.
pub fn compare(options: &Options) -> Result {
    let sources = Source::all(&SCENES, options)?;
    let (mut field, mut report) = (Field::new()?, Report::new(options.json));
    // The ratio against each peer by itself, or `None` where its picture differs.
    let mut by_peer = BTreeMap::<_, Vec<Option<f64>>>::new();
    for source in &sources {
        let mut cases = Vec::new();
        for percent in VISIBLE_PERCENT {
            for (motion, path) in Motion::ALL {
                for (race, group, host, most) in RACES {
                    let case = format!("{} {percent}% {path}{host}", source.name());
                    if percent <= most && options.wants(group, &case) {
                        cases.push((percent, motion, race, group, case));
                    }
                }
            }
        }
        if cases.is_empty() {
            continue;
        }
        let (scene, fit) = source.build(source.parse()?)?;
        field.forget_scene();
        for (percent, motion, race, group, case) in cases {
            let home = holding_share(&scene, fit, percent / 100.0);
            let stats = scene.cull(&home, &mut View::new()).stats();
            if stats.drawn == 0 {
                eprintln!("{group:5} {case}: not run, as nothing is in the middle of the scene");
                continue;
            }
            let [ours, peers] =
                field.run(race, &Heat { scene: &scene, home, motion, frames: options.frames })?;
            let (_, ours_ns) = fastest(&ours).expect("the first lane is never left out");
            match fastest(&peers) {
                Some((peer, peer_ns)) => {
                    report.add(group, &case, Outcome { ours_ns, peer, peer_ns })
                }
                None => eprintln!("{group:5} {case}: no result, as no peer's picture agrees"),
            }
            let account = match race {
                Race::Host(_) => format!("{} of {} drawn", stats.drawn, stats.leaves),
                Race::Cpu | Race::Whole => format!("our last frame: {}", field.ours.account()),
            };
            let scores: Vec<_> = ours.iter().chain(&peers).map(Score::to_string).collect();
            eprintln!("        {}\n        {account}", scores.join(", "));
            for peer in peers {
                by_peer.entry((group, peer.name)).or_default().push(peer.ns.map(|ns| ns / ours_ns));
            }
        }
    }
    report.summarize();
    for ((group, peer), ratios) in by_peer {
        let agreeing: Vec<_> = ratios.iter().flatten().copied().collect();
        if agreeing.is_empty() {
            eprintln!("{group} against {peer} alone: its pictures agree in no case");
            continue;
        }
        let (mean, count) = (crate::report::geometric_mean(&agreeing), agreeing.len());
        eprintln!(
            "{group} against {peer} alone: {mean:.2}x in the {count} of {} cases where pictures agree",
            ratios.len()
        );
    }
    Ok(())
}
