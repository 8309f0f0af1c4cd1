//! A buffer that every frame fills anew.

#[derive(Debug)]
pub(super) struct FrameBuffer(wgpu::Buffer);

impl FrameBuffer {
    pub fn new(device: &wgpu::Device, usage: wgpu::BufferUsages) -> Self {
        Self::of_size(device, 4096, usage | wgpu::BufferUsages::COPY_DST)
    }

    fn of_size(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> Self {
        Self(device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("cull2d frame"),
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// Makes room for so many bytes, which are within `limit`, and tells whether that took a new buffer.
    pub fn reserve(&mut self, device: &wgpu::Device, bytes: u64, limit: u64) -> bool {
        let is_short = self.size() < bytes;
        if is_short {
            *self = Self::of_size(device, bytes.next_power_of_two().min(limit & !3), self.usage());
        }
        is_short
    }
}

impl std::ops::Deref for FrameBuffer {
    type Target = wgpu::Buffer;

    fn deref(&self) -> &wgpu::Buffer {
        &self.0
    }
}
