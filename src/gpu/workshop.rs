//! Makes the meshes that a frame orders, on other threads too if there are many.
//!
//! Orders go out in batches while the frame is still being planned, and come back in their order, so
//! the pages are the same for any number of threads. The caller makes each batch that no helper has
//! begun, and so never waits for a thread to start.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::meshes::{Meshes, Resident};
use super::order::Order;
use super::pages::Piece;
use super::{Budgets, GpuError};
use crate::NodeId;
use crate::mesh::{Mesh, Tessellator, Vertex, sizes};

/// The [work](super::order::Design::work) of a batch: enough to repay waking a thread.
const BATCH_WORK: usize = 1024;
/// So many batches for each helper may be out at once: fewer where what is out may overrun a budget.
const BATCHES_A_HELPER: usize = 6;
const BATCHES_A_HELPER_IN_HASTE: usize = 2;
/// The most scratch space that is kept between frames.
const MOST_SPARE_BYTES: usize = 256 << 10;

/// Where an order's vertices and indices end, and whether its mesh is whole.
type End = ([usize; 2], bool);

#[derive(Debug, Default)]
struct Batch {
    orders: Vec<Order>,
    /// One for each order that is made.
    ends: Vec<End>,
    mesh: Mesh,
    tessellator: Tessellator,
}

impl Batch {
    /// Makes the orders, unless they are made, and tells whether there were any.
    fn make(&mut self) -> bool {
        let Self { orders, ends, mesh, tessellator } = self;
        let rest = &orders[ends.len()..];
        ends.extend(rest.iter().map(|order| {
            let is_whole = order.make(tessellator, mesh);
            (sizes(mesh), is_whole)
        }));
        !rest.is_empty()
    }

    fn is_made(&self) -> bool {
        self.ends.len() == self.orders.len()
    }

    fn bytes(&self) -> usize {
        self.tessellator.bytes()
            + self.orders.capacity() * (size_of::<Order>() + size_of::<End>())
            + self.mesh.vertices.capacity() * size_of::<Vertex>()
            + self.mesh.indices.capacity() * size_of::<u32>()
    }
}

#[derive(Debug, Default)]
pub(super) struct Workshop {
    open: Batch,
    open_work: usize,
    /// Oldest first.
    sent: VecDeque<Arc<Mutex<Batch>>>,
    spare: Vec<Batch>,
    most_threads: usize,
    batches_a_helper: usize,
    /// Started by the first full batch. The inner `None` is for a machine that gives no more threads.
    helpers: Option<Option<ThreadPool>>,
    /// How many orders the frame has placed, and the mesh of each that is back.
    placed: u32,
    pub delivered: Vec<Piece>,
    pub failed: Vec<NodeId>,
    error: Option<GpuError>,
}

impl Workshop {
    pub fn begin(&mut self, budgets: &Budgets, meshes: &mut Meshes) {
        // A frame that a host's painter left by a panic still has orders in the caches.
        self.catch_up(meshes);
        (self.placed, self.error) = (0, None);
        self.failed.clear();
        self.delivered.clear();
        self.delivered.shrink_to(BATCH_WORK);
        if self.most_threads != budgets.meshing_threads {
            (self.most_threads, self.helpers) = (budgets.meshing_threads, None);
        }
        self.batches_a_helper =
            budgets.meshing_time.map_or(BATCHES_A_HELPER, |_| BATCHES_A_HELPER_IN_HASTE);
    }

    /// Gives a mesh that stands for the real one until that is [delivered](Self::delivered).
    pub fn place(&mut self, order: Order, meshes: &mut Meshes) -> Resident {
        let gradient = order.gradient.as_ref().map(|gradient| gradient.kind);
        let resident =
            Resident { piece: Piece::ordered(self.placed), origin: order.space.origin, gradient };
        self.placed += 1;
        self.open_work += order.design.work();
        self.open.orders.push(order);
        if self.open_work >= BATCH_WORK {
            let helpers = self.send_to_helpers();
            // The newest stays out: this order is not yet in the caches, where delivery must find it.
            while self.sent.len() > 1 + self.batches_a_helper * helpers
                || (self.sent.len() > 1 && self.sent[0].try_lock().is_ok_and(|next| next.is_made()))
            {
                self.take_back(meshes);
            }
        }
        resident
    }

    /// Delivers all that is ordered.
    pub fn catch_up(&mut self, meshes: &mut Meshes) {
        if !self.open.orders.is_empty() {
            self.send();
        }
        while !self.sent.is_empty() {
            self.take_back(meshes);
        }
    }

    /// Ends the frame, with an error if a mesh found no room.
    pub fn finish(&mut self, meshes: &mut Meshes) -> Result<(), GpuError> {
        self.catch_up(meshes);
        self.spare.truncate(1);
        self.spare.retain(|batch| batch.bytes() <= MOST_SPARE_BYTES);
        if self.open.bytes() > MOST_SPARE_BYTES {
            self.open = Batch::default();
        }
        self.error.take().map_or(Ok(()), Err)
    }

    fn send(&mut self) {
        let batch = std::mem::replace(&mut self.open, self.spare.pop().unwrap_or_default());
        self.sent.push_back(Arc::new(Mutex::new(batch)));
        self.open_work = 0;
    }

    /// Gives how many helpers there are.
    fn send_to_helpers(&mut self) -> usize {
        self.send();
        let helpers = self.helpers.get_or_insert_with(|| start_helpers(self.most_threads));
        let Some((helpers, batch)) = helpers.as_ref().zip(self.sent.back().cloned()) else {
            return 0;
        };
        helpers.spawn_fifo(move || drop(batch.try_lock().map(|mut batch| batch.make())));
        helpers.current_num_threads()
    }

    /// Puts the oldest batch's meshes in their pages.
    fn take_back(&mut self, meshes: &mut Meshes) {
        let Some(oldest) = self.sent.pop_front() else { return };
        // While a helper has it, the time goes to the batch that a helper would begin last.
        let mut later = self.sent.iter().rev();
        while oldest.try_lock().is_err()
            && later.any(|batch| batch.try_lock().is_ok_and(|mut batch| batch.make()))
        {}
        let mut batch = std::mem::take(&mut *oldest.lock().expect("an order catches its panic"));
        batch.make();
        let mut start = [0; 2];
        for (order, (end, is_whole)) in batch.orders.drain(..).zip(batch.ends.drain(..)) {
            let [vertices, indices] = [0, 1].map(|nth| start[nth]..end[nth]);
            let piece = meshes
                .pages
                .add(&batch.mesh, vertices, indices, order.gradient.as_deref())
                .unwrap_or_else(|error| {
                    self.error = Some(error);
                    Piece::LOST
                });
            let ordered = Piece::ordered(self.delivered.len() as u32);
            meshes.deliver(order.key, order.variant, ordered, piece);
            self.delivered.push(piece);
            if !is_whole && self.failed.last() != Some(&order.key.node) {
                self.failed.push(order.key.node);
            }
            start = end;
        }
        batch.mesh.clear();
        self.spare.push(batch);
    }
}

fn start_helpers(most_threads: usize) -> Option<ThreadPool> {
    let cores = std::thread::available_parallelism().ok()?.get();
    let helpers = NonZeroUsize::new(cores.min(most_threads).saturating_sub(1))?;
    ThreadPoolBuilder::new()
        .num_threads(helpers.get())
        .thread_name(|nth| format!("cull2d meshes {nth}"))
        .build()
        .ok()
}
