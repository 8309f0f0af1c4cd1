// A box of whole pixels, with the rows of its `Params` (src/gpu/params.rs) passed through.

struct Rows {
    @location(0) box: vec4f,
    @location(1) place: vec4f,
    @location(2) style: vec4f,
    @location(3) row3: vec4f,
    @location(4) row4: vec4f,
    @location(5) row5: vec4f,
    @location(6) row6: vec4f,
    @location(7) row7: vec4f,
    @location(8) row8: vec4f,
    @location(9) row9: vec4f,
    @location(10) row10: vec4f,
    @location(11) row11: vec4f,
}

struct Quad {
    @builtin(position) clip: vec4f,
    @location(0) position: vec2f,
    @location(2) @interpolate(flat) style: vec4f,
    @location(3) @interpolate(flat) row3: vec4f,
    @location(4) @interpolate(flat) row4: vec4f,
    @location(5) @interpolate(flat) row5: vec4f,
    @location(6) @interpolate(flat) row6: vec4f,
    @location(7) @interpolate(flat) row7: vec4f,
    @location(8) @interpolate(flat) row8: vec4f,
    @location(9) @interpolate(flat) row9: vec4f,
    @location(10) @interpolate(flat) row10: vec4f,
    @location(11) @interpolate(flat) row11: vec4f,
}

// The corners of two triangles that make the unit square.
fn unit_corner(index: u32) -> vec2f {
    return vec2f(f32((0x32u >> index) & 1u), f32((0x2cu >> index) & 1u));
}

fn quad_at(position: vec2f, in: Rows) -> Quad {
    return Quad(to_clip(position, in.place), position, in.style, in.row3, in.row4, in.row5, in.row6, in.row7, in.row8, in.row9, in.row10, in.row11);
}

@vertex
fn quad_vertex(@builtin(vertex_index) index: u32, in: Rows) -> Quad {
    return quad_at(select(in.box.xy, in.box.zw, unit_corner(index) > vec2f(0.5)), in);
}

// Programs that draw on a surface have their opacity and clip here.
fn shown(in: Quad) -> f32 {
    return in.style.x * clip_coverage(pixel_center(in.position), in.row3, in.row4, in.style.y);
}

@fragment
fn solid_fragment(in: Quad) -> @location(0) vec4f {
    return in.row5;
}
