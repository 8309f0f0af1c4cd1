// Tiles of 8 by 8 pixels that the CPU added clusters up in. In `data`, a tile is its corner's two
// coordinates and then its pixels.

const TILE_WORDS = 66u;

struct Tile {
    @builtin(position) clip: vec4f,
    @location(0) position: vec2f,
    @location(1) @interpolate(flat) corner: vec2f,
    @location(2) @interpolate(flat) start: u32,
    @location(3) @interpolate(flat) style: vec2f,
    @location(4) @interpolate(flat) clip_axes: vec4f,
    @location(5) @interpolate(flat) clip_edges: vec4f,
}

@vertex
fn tile_vertex(@builtin(vertex_index) index: u32, in: Rows) -> Tile {
    let start = (u32(in.style.z) << 16u) + u32(in.style.w) + index / 6u * TILE_WORDS;
    let corner = vec2f(bitcast<f32>(data[start]), bitcast<f32>(data[start + 1u]));
    let position = corner + unit_corner(index % 6u) * 8.0;
    return Tile(to_clip(position, in.place), position, corner, start + 2u, in.style.xy, in.row3, in.row4);
}

@fragment
fn tile_fragment(in: Tile) -> @location(0) vec4f {
    let pixel = pixel_center(in.position);
    let within = vec2u(clamp(pixel - in.corner, vec2f(0.0), vec2f(7.0)));
    let shown = in.style.x * clip_coverage(pixel, in.clip_axes, in.clip_edges, in.style.y);
    return unpack4x8unorm(data[in.start + within.y * 8u + within.x]) * shown;
}
