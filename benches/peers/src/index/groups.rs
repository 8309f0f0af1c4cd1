//! What each side does in each group.

use std::cell::OnceCell;

use cull2d::{
    Aabb, Index,
    index::{IndexView, SimdLevel},
};
use parry2d::partitioning::{Bvh, BvhWorkspace};

use super::{
    data::{Data, Rect, to_aabb, to_rect},
    peers::{Geo, Hits, List, Peer, Rstar, Sort, Static, parry_box, rstar_item},
};
use crate::race::{Entrant, Outcome, race};

/// The share of the boxes that the query after a move sees.
const SEEN_AFTER_MOVE: f64 = 0.01;

/// A set of boxes, and the peers' indexes of them.
pub struct Field {
    pub data: Data,
    simd: Option<SimdLevel>,
    geo: OnceCell<Geo>,
    packed: OnceCell<Static>,
    parry: OnceCell<Bvh>,
    rstar: OnceCell<Rstar>,
}

/// The ways that parry offers to follow moved boxes.
#[derive(Clone, Copy, PartialEq)]
enum Upkeep {
    GrowAncestors,
    Refit,
    RefitAndOptimize,
    Reinsert,
}

impl Field {
    pub fn new(data: Data, simd: Option<SimdLevel>) -> Self {
        let (geo, packed, parry, rstar) = Default::default();
        Self { data, simd, geo, packed, parry, rstar }
    }

    pub fn view(&self) -> IndexView {
        self.simd.map_or_else(IndexView::new, IndexView::with_simd)
    }

    fn peer<'a, P: Peer>(&self, cell: &'a OnceCell<P>) -> &'a P {
        cell.get_or_init(|| P::build(&self.data.boxes))
    }

    /// Enough windows that no branch predictor learns them, unless each is much work.
    fn window_count(&self, share: f64, least: usize) -> usize {
        ((4e5 / (share * self.data.boxes.len() as f64 + 50.0)) as usize).max(least)
    }

    pub fn jump(&self, share: f64) -> Outcome {
        self.queries(&self.data.jumps(share, self.window_count(share, 20)), share)
    }

    pub fn path(&self, share: f64) -> Outcome {
        let least = if share * self.data.boxes.len() as f64 > 2e4 { 100 } else { 256 };
        self.queries(&self.data.path(share, self.window_count(share, least)), share)
    }

    pub fn ours<'a>(
        &'a self,
        name: &'static str,
        index: &'a Index,
        windows: &'a [Aabb],
    ) -> Entrant<'a> {
        let start = move || {
            // Buffers grow before the clock starts, as a peer's do in its first step.
            let mut view = self.view();
            windows.iter().take(9).for_each(|&window| _ = index.query(window, &mut view));
            Index::new().query(Aabb::EMPTY, &mut view);
            (index, view)
        };
        Entrant::new(name, start, |(index, view), nth| index.query(windows[nth], view))
    }

    fn asking<'a, P: Peer>(
        &'a self,
        cell: &'a OnceCell<P>,
        windows: &'a [Rect],
        sort: Sort,
    ) -> Entrant<'a> {
        let (peer, limit) = (self.peer(cell), self.data.boxes.len());
        Entrant::new(P::NAME, Hits::default, move |hits, nth| {
            hits.ordered(peer, windows[nth], sort, limit)
        })
    }

    fn queries(&self, windows: &[Aabb], share: f64) -> Outcome {
        let rects: &[Rect] = &windows.iter().copied().map(to_rect).collect::<Vec<_>>();
        let list = &List::new(&self.data.boxes);
        let mut peers = Vec::new();
        for sort in [Sort::Radix, Sort::Comparison] {
            peers.push(self.asking(&self.geo, rects, sort));
            peers.push(self.asking(&self.packed, rects, sort));
            peers.push(self.asking(&self.parry, rects, sort));
            peers.push(self.asking(&self.rstar, rects, sort));
        }
        let loops = [
            Entrant::new("plain loop", Hits::default, |hits, nth| {
                hits.sweep::<4>(list, rects[nth])
            }),
            Entrant::new("plain loop", Hits::default, |hits, nth| {
                hits.sweep::<1>(list, rects[nth])
            }),
            Entrant::new("plain loop", Hits::default, |hits, nth| hits.filter(list, rects[nth])),
        ];
        let at = if share > 0.2 { 0 } else { peers.len() };
        peers.splice(at..at, loops);
        race(windows.len(), &self.ours("cull2d", &self.data.index, windows), &peers)
    }

    /// Points, against rstar alone.
    pub fn points(&self) -> Outcome {
        let point = |window: Aabb| to_rect(Aabb::of_points([window.center()]));
        let rects: Vec<Rect> = self.data.jumps(1e-4, 50_000).into_iter().map(point).collect();
        let windows: Vec<Aabb> = rects.iter().copied().map(to_aabb).collect();
        let rstar = self.asking(&self.rstar, &rects, Sort::Comparison);
        race(windows.len(), &self.ours("cull2d", &self.data.index, &windows), &[rstar])
    }

    /// Each step builds an index, asks it for one point to prove it, and drops it. Each starts the
    /// list of boxes elsewhere, so that no branch predictor learns a small input.
    pub fn build(&self) -> Outcome {
        fn building<P: Peer>(inputs: &[Vec<Rect>], point: Rect) -> Entrant<'_> {
            Entrant::new(P::NAME, Hits::default, move |hits, nth| {
                hits.ordered(&P::build(&inputs[nth]), point, Sort::Comparison, inputs[nth].len())
            })
        }
        let boxes = &self.data.boxes;
        let steps = (2 + 100_000 / boxes.len()).min(40);
        let rotated = |step: usize| {
            let (head, tail) = boxes.split_at(step * boxes.len() / steps);
            [tail, head].concat()
        };
        let inputs: Vec<Vec<Rect>> = (0..steps).map(rotated).collect();
        let ours: Vec<Vec<Aabb>> =
            inputs.iter().map(|boxes| boxes.iter().copied().map(to_aabb).collect()).collect();
        let point = Aabb::of_points([ours[0][0].min]);
        let ours = Entrant::new(
            "cull2d",
            || (self.view(), Vec::new()),
            |(view, keys), nth| {
                let index = Index::build((0..).zip(ours[nth].iter().copied()))
                    .expect("the boxes are finite");
                index.query(point, view).clone_into(keys);
                keys
            },
        );
        let peers = [building::<Static>, building::<Geo>, building::<Bvh>, building::<Rstar>];
        race(steps, &ours, &peers.map(|peer| peer(&inputs, to_rect(point))))
    }

    /// Each step moves some boxes and then asks for a window.
    pub fn moves(&self, share: f64, is_far: bool) -> Outcome {
        let (Data { boxes, index }, limit) = (&self.data, self.data.boxes.len());
        let frames =
            ((1e5 / (share * limit as f64 + limit as f64 / 500.0)) as usize).clamp(4, 2000);
        let moves = &self.data.moves(share, is_far, frames);
        let windows = &self.data.jumps(SEEN_AFTER_MOVE, frames);
        let rects: &[Rect] = &windows.iter().copied().map(to_rect).collect::<Vec<_>>();

        let handles: Vec<_> = index.iter().map(|(handle, _)| handle).collect();
        let update = |&(key, rect): &(u32, Rect)| (handles[key as usize], to_aabb(rect));
        let batches: &Vec<Vec<_>> =
            &moves.iter().map(|frame| frame.iter().map(update).collect()).collect();
        let ours = Entrant::new(
            "cull2d",
            || (index.clone(), self.view()),
            |(index, view), nth| {
                index.update_many(&batches[nth]).expect("the updates are valid");
                index.query(windows[nth], view)
            },
        );

        let parry = |upkeep: Upkeep| {
            let start =
                || (self.peer(&self.parry).clone(), BvhWorkspace::default(), Hits::default());
            Entrant::new(Bvh::NAME, start, move |(bvh, workspace, hits), nth| {
                for &(key, rect) in &moves[nth] {
                    match upkeep {
                        Upkeep::GrowAncestors => bvh.insert(parry_box(rect), key),
                        Upkeep::Reinsert => {
                            _ = bvh.reinsert_or_update_with_change_detection(
                                parry_box(rect),
                                key,
                                0.0,
                            )
                        }
                        _ => _ = bvh.insert_or_update_partially(parry_box(rect), key, 0.0),
                    }
                }
                if upkeep == Upkeep::RefitAndOptimize {
                    bvh.optimize_incremental(workspace);
                }
                if matches!(upkeep, Upkeep::Refit | Upkeep::RefitAndOptimize) {
                    bvh.refit(workspace);
                }
                hits.ordered(bvh, rects[nth], Sort::Radix, limit)
            })
        };
        let start = || (self.peer(&self.rstar).clone(), boxes.clone(), Hits::default());
        let rstar = Entrant::new(Rstar::NAME, start, |(tree, boxes, hits), nth| {
            for &(key, rect) in &moves[nth] {
                tree.remove(&rstar_item(key, std::mem::replace(&mut boxes[key as usize], rect)));
                tree.insert(rstar_item(key, rect));
            }
            hits.ordered(tree, rects[nth], Sort::Radix, limit)
        });
        let likely = if share < 0.05 {
            [Upkeep::GrowAncestors, Upkeep::Refit]
        } else {
            [Upkeep::Refit, Upkeep::GrowAncestors]
        };
        let mut peers = Vec::from(likely.map(parry));
        peers.extend([
            rebuilding::<Static>(boxes, moves, rects),
            rebuilding::<Geo>(boxes, moves, rects),
        ]);
        peers.push(parry(Upkeep::RefitAndOptimize));
        // One by one, these take seconds to move everything, ten times as long as a rebuild.
        if share * limit as f64 <= 1e4 {
            peers.extend([parry(Upkeep::Reinsert), rstar]);
        }
        race(frames, &ours, &peers)
    }

    /// Each step gives every sprite a new depth and asks for a window, sorted by depth.
    pub fn sprites(&self, share: f64) -> Outcome {
        fn sorting<'a, P: Peer>(
            peer: &'a P,
            rects: &'a [Rect],
            depths: &'a [Vec<f32>],
        ) -> Entrant<'a> {
            Entrant::new(P::NAME, <(Hits, Vec<u64>)>::default, |(hits, words), nth| {
                peer.find(rects[nth], hits);
                // Positive floats sort as their bits do, and the key breaks ties.
                let word = |&key: &u32| {
                    u64::from(depths[nth][key as usize].to_bits()) << 32 | u64::from(key)
                };
                words.clear();
                words.extend(hits.keys.iter().map(word));
                words.sort_unstable();
                hits.keys.iter_mut().zip(words).for_each(|(key, word)| *key = *word as u32);
                &hits.keys
            })
        }
        let (Data { boxes, index }, mut rng) = (&self.data, fastrand::Rng::with_seed(4));
        let windows = &self.data.path(share, 100);
        let rects: &[Rect] = &windows.iter().copied().map(to_rect).collect::<Vec<_>>();
        let mut frame = || boxes.iter().map(|rect| rect[3].abs() + 9.0 * rng.f32()).collect();
        let depths: &Vec<Vec<f32>> = &windows.iter().map(|_| frame()).collect();
        let ours = Entrant::new(
            "cull2d",
            || self.view(),
            |view, nth| {
                index.query_sorted(windows[nth], view, |key| depths[nth][key as usize].into())
            },
        );
        let peers = [
            sorting(self.peer(&self.geo), rects, depths),
            sorting(self.peer(&self.packed), rects, depths),
            sorting(self.peer(&self.parry), rects, depths),
            sorting(self.peer(&self.rstar), rects, depths),
        ];
        race(windows.len(), &ours, &peers)
    }
}

fn rebuilding<'a, P: Peer>(
    boxes: &'a [Rect],
    moves: &'a [Vec<(u32, Rect)>],
    windows: &'a [Rect],
) -> Entrant<'a> {
    Entrant::new(
        P::NAME,
        || (boxes.to_vec(), Hits::default()),
        |(boxes, hits), nth| {
            moves[nth].iter().for_each(|&(key, rect)| boxes[key as usize] = rect);
            hits.ordered(&P::build(boxes), windows[nth], Sort::Radix, boxes.len())
        },
    )
}
