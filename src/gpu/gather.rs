//! Joins many small draw calls into few, by having the GPU copy their indices into one buffer.
//!
//! Meshes lie in the order that they came into view, and not in paint order. So after a long pan
//! nearly every shape would take a call of its own.

use super::commands::{Call, Draw, bind};
use super::frame_buffer::FrameBuffer;
use super::pages::PageId;
use super::plan::Resources;

/// Saving fewer calls than this does not repay a compute pass.
const LEAST_SAVING: usize = 512;
/// A call of more indices than this costs less than copying them.
const MOST_INDICES: usize = 3072;

/// The first index in a page, the first in the gathered buffer, and how many there are.
type Span = [u32; 3];

#[derive(Debug)]
pub(super) struct Gatherer {
    device: wgpu::Device,
    /// None on a device with no compute shaders.
    pipeline: Option<wgpu::ComputePipeline>,
    pub indices: FrameBuffer,
    spans: FrameBuffer,
    by_page: Vec<(PageId, Vec<Span>)>,
    /// The frame's work for each page, and its count of spans.
    jobs: Vec<(wgpu::BindGroup, u32)>,
}

/// The page and the indices of a draw that could be gathered into the one before it.
#[inline]
fn joinable(last: &Draw, draw: &Draw) -> Option<(PageId, std::ops::Range<u32>)> {
    let Call::Mesh(page, indices) = &draw.call else { return None };
    let is_open = match &last.call {
        Call::Mesh(other, indices) => other == page && indices.len() <= MOST_INDICES,
        Call::Gathered(other, _) => other == page,
        _ => false,
    };
    let is_alike =
        (last.program, &last.params, last.inputs) == (draw.program, &draw.params, draw.inputs);
    (is_open && is_alike && indices.len() <= MOST_INDICES).then(|| (*page, indices.clone()))
}

impl Gatherer {
    pub fn new(device: &wgpu::Device) -> Self {
        let limits = device.limits();
        let has_compute = limits.max_compute_workgroups_per_dimension > 0
            && limits.max_storage_buffers_per_shader_stage >= 3;
        let pipeline = has_compute.then(|| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some("cull2d gather"),
                layout: None,
                module: &device
                    .create_shader_module(wgpu::include_wgsl!("../../shaders/gather.wgsl")),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        });
        Self {
            device: device.clone(),
            pipeline,
            indices: FrameBuffer::new(
                device,
                wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::INDEX,
            ),
            spans: FrameBuffer::new(device, wgpu::BufferUsages::STORAGE),
            by_page: Vec::new(),
            jobs: Vec::new(),
        }
    }

    /// Drops the last frame's work, which a frame that fails must not record again.
    pub fn clear_jobs(&mut self) {
        self.jobs.clear();
    }

    /// Joins the frame's draws, if that saves enough of them.
    pub fn plan(&mut self, frame: &mut Resources, queue: &wgpu::Queue) {
        let pairs = frame.sheets.draws.array_windows();
        let saving = pairs.filter(|[last, draw]| joinable(last, draw).is_some()).take(LEAST_SAVING);
        if self.pipeline.is_some() && saving.count() == LEAST_SAVING {
            let count = self.join_draws(frame);
            self.indices.reserve(
                &self.device,
                4 * u64::from(count),
                frame.meshes.pages.most_page_bytes(),
            );
            self.make_jobs(frame, queue);
        }
    }

    /// Gives how many indices are gathered. They take no more room than a page may. Nor do their spans,
    /// each of which is as large as a triangle.
    fn join_draws(&mut self, frame: &mut Resources) -> u32 {
        let (most_bytes, meshes) = (frame.meshes.pages.most_page_bytes(), &frame.meshes);
        let mut end = 0;
        self.by_page.retain(|(_, spans)| !spans.is_empty());
        self.by_page.iter_mut().for_each(|(_, spans)| spans.clear());
        frame.sheets.replace_draws(|draw, draws| {
            let has_room = 4 * (u64::from(end) + 2 * MOST_INDICES as u64) <= most_bytes;
            let Some(last) = draws.last_mut().filter(|_| has_room) else { return draws.push(draw) };
            let can_bind =
                |page| meshes.pages.get(page).is_some_and(|page| page.indices.size() <= most_bytes);
            let Some((page, indices)) = joinable(last, &draw).filter(|(page, _)| can_bind(*page))
            else {
                return draws.push(draw);
            };
            let at =
                self.by_page.iter().position(|(other, _)| *other == page).unwrap_or_else(|| {
                    self.by_page.push((page, Vec::new()));
                    self.by_page.len() - 1
                });
            let (start, first) = match &last.call {
                Call::Gathered(_, gathered) => (gathered.start, None),
                Call::Mesh(_, first) => (end, Some(first.clone())),
                _ => unreachable!("only meshes are joined"),
            };
            for indices in first.into_iter().chain([indices]) {
                self.by_page[at].1.push([indices.start, end, indices.len() as u32]);
                end += indices.len() as u32;
            }
            last.call = Call::Gathered(page, start..end);
        });
        end
    }

    fn make_jobs(&mut self, frame: &Resources, queue: &wgpu::Queue) {
        let Some(layout) = self.pipeline.as_ref().map(|pipeline| pipeline.get_bind_group_layout(0))
        else {
            return;
        };
        let alignment = u64::from(frame.limits.min_storage_buffer_offset_alignment);
        let room = |spans: &[Span]| (size_of_val(spans) as u64).next_multiple_of(alignment);
        let bytes = self.by_page.iter().map(|(_, spans)| room(spans)).sum();
        self.spans.reserve(&self.device, bytes, frame.limits.max_buffer_size);
        let mut offset = 0;
        for (page, spans) in &self.by_page {
            let size = wgpu::BufferSize::new(size_of_val(spans.as_slice()) as u64);
            let Some(page) = frame.meshes.pages.get(*page).filter(|_| size.is_some()) else {
                continue;
            };
            queue.write_buffer(&self.spans, offset, bytemuck::cast_slice(spans));
            let own = wgpu::BufferBinding { buffer: &self.spans, offset, size };
            let buffers = [
                wgpu::BindingResource::Buffer(own),
                page.indices.as_entire_binding(),
                self.indices.as_entire_binding(),
            ];
            self.jobs.push((bind(&self.device, &layout, buffers), spans.len() as u32));
            offset += room(spans);
        }
    }

    pub fn record(&self, encoder: &mut wgpu::CommandEncoder, limits: &wgpu::Limits) {
        let Some(pipeline) = self.pipeline.as_ref().filter(|_| !self.jobs.is_empty()) else {
            return;
        };
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        for (buffers, spans) in &self.jobs {
            let rows = spans.div_ceil(limits.max_compute_workgroups_per_dimension);
            pass.set_bind_group(0, buffers, &[]);
            pass.dispatch_workgroups(spans.div_ceil(rows), rows, 1);
        }
    }
}
