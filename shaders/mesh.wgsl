// Meshes: plain, cut by a clip and to their chunk, or also painted with a gradient or an image.

// 0 linear, 1 radial, 2 sweep; images: 3 nearest, 4 smooth, 5 bicubic.
override PAINT: u32 = 0u;

struct Vertex {
    @location(12) position: vec2f,
    @location(13) normal: vec2f,
    @location(14) reach: f32,
    @location(15) color: vec4f,
}

struct Placement {
    @location(0) linear: vec4f,
    @location(1) place: vec4f,
    // Opacity, the clip's radius, and the mesh's translation.
    @location(2) style: vec4f,
}

struct Cuts {
    @location(3) clip_axes: vec4f,
    @location(4) clip_edges: vec4f,
    // From pixels to cells of the chunk grid; then that map's translation, and this chunk's cell.
    @location(5) cell_axes: vec4f,
    @location(6) cell: vec4f,
}

struct ImagePaint {
    // From pixels to texels; then that map's translation, and the mip level.
    @location(7) axes: vec4f,
    @location(8) origin: vec4f,
}

struct Placed {
    position: vec2f,
    color: vec4f,
}

// `Vertex` in src/mesh/vertex.rs says what `normal` and `reach` mean.
fn place_vertex(vertex: Vertex, at: Placement) -> Placed {
    let m = at.linear;
    let area_scale = m.x * m.w - m.y * m.z;
    let size = length(vertex.normal);
    // A join's pivot has no normal; any direction gives its fading.
    let normal = select(vec2f(1.0, 0.0), vertex.normal / size, size > 0.0);
    let along = apply(m, vec2f(normal.y, -normal.x));
    let across = vec2f(-along.y, along.x) * (sign(area_scale) / length(along));

    var offset = vec2f(0.0);
    var coverage = 1.0;
    if vertex.reach < 0.0 {
        offset = across * -vertex.reach;
    } else if size > 1.2 {
        let half_side = vertex.reach * sqrt(abs(area_scale));
        offset = vertex.normal * max(half_side, 0.5);
        coverage = min(4.0 * half_side * half_side, 1.0);
    } else if vertex.reach > 0.0 {
        let half_width = vertex.reach * abs(area_scale) / length(along);
        offset = across * (size * max(0.5 - half_width, 0.0));
        coverage = min(2.0 * half_width, 1.0);
    }
    let position = snap(apply(m, vertex.position) + at.style.zw + offset);
    return Placed(position, premultiply(vertex.color) * (coverage * at.style.x));
}

struct Plain {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
}

@vertex
fn plain_vertex(vertex: Vertex, at: Placement) -> Plain {
    let placed = place_vertex(vertex, at);
    return Plain(to_clip(placed.position, at.place), placed.color);
}

@fragment
fn plain_fragment(in: Plain) -> @location(0) vec4f {
    return in.color;
}

struct Cut {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) color: vec4f,
    @location(1) position: vec2f,
    @location(2) @interpolate(flat) clip_axes: vec4f,
    @location(3) @interpolate(flat) clip_edges: vec4f,
    @location(4) @interpolate(flat) cell_axes: vec4f,
    @location(5) @interpolate(flat) cell: vec4f,
    @location(6) @interpolate(flat) radius: f32,
}

// Chunks overlap, and each pixel belongs to just one of them, so they meet without a seam.
fn in_chunk(pixel: vec2f, axes: vec4f, cell: vec4f) -> f32 {
    return f32(all(floor(apply(axes, pixel) + cell.xy) == cell.zw));
}

// For a chunk that no clip cuts.
@fragment
fn chunk_fragment(in: Cut) -> @location(0) vec4f {
    return in.color * in_chunk(pixel_center(in.position), in.cell_axes, in.cell);
}

@fragment
fn opaque_chunk_fragment(in: Cut) -> @location(0) vec4f {
    if in_chunk(pixel_center(in.position), in.cell_axes, in.cell) == 0.0 {
        discard;
    }
    return in.color;
}

@vertex
fn cut_vertex(vertex: Vertex, at: Placement, cuts: Cuts) -> Cut {
    let placed = place_vertex(vertex, at);
    let clip = to_clip(placed.position, at.place);
    return Cut(clip, placed.color, placed.position, cuts.clip_axes, cuts.clip_edges, cuts.cell_axes, cuts.cell, at.style.y);
}

@fragment
fn cut_fragment(in: Cut) -> @location(0) vec4f {
    let pixel = pixel_center(in.position);
    return in.color * (clip_coverage(pixel, in.clip_axes, in.clip_edges, in.radius) * in_chunk(pixel, in.cell_axes, in.cell));
}

struct Painted {
    @builtin(position) clip: vec4f,
    // The opacity, the clip's radius, and how a gradient extends and mixes.
    @location(0) @interpolate(flat) style: vec4f,
    @location(1) position: vec2f,
    @location(2) @interpolate(flat) clip_axes: vec4f,
    @location(3) @interpolate(flat) clip_edges: vec4f,
    @location(4) @interpolate(flat) cell_axes: vec4f,
    @location(5) @interpolate(flat) cell: vec4f,
    @location(6) @interpolate(flat) axes: vec4f,
    // The map's translation; then the position and number of the stops, or an image's mip level.
    @location(7) @interpolate(flat) origin: vec4f,
    @location(8) @interpolate(flat) form: vec4f,
}

fn painted(placed: Placed, at: Placement, cuts: Cuts, mixing: vec2f, axes: vec4f, origin: vec4f, form: vec4f) -> Painted {
    let style = vec4f(placed.color.a, at.style.y, mixing);
    return Painted(to_clip(placed.position, at.place), style, placed.position, cuts.clip_axes, cuts.clip_edges, cuts.cell_axes, cuts.cell, axes, origin, form);
}

@vertex
fn image_vertex(vertex: Vertex, at: Placement, cuts: Cuts, image: ImagePaint) -> Painted {
    return painted(place_vertex(vertex, at), at, cuts, vec2f(0.0), image.axes, image.origin, vec4f(0.0));
}

fn four_numbers(start: u32) -> vec4f {
    return bitcast<vec4f>(vec4u(data[start], data[start + 1u], data[start + 2u], data[start + 3u]));
}

// `data` is the mesh's own page here, and a vertex's colour is the place of its gradient there.
// `GradientRecord` in src/gpu/plan/paints.rs has the layout.
@vertex
fn gradient_vertex(vertex: Vertex, at: Placement, cuts: Cuts) -> Painted {
    const WORDS_A_VERTEX = 5u;
    let start = (pack4x8unorm(vertex.color) & 0xffffffu) * WORDS_A_VERTEX;
    let own = four_numbers(start);
    let origin = four_numbers(start + 4u);
    let form = four_numbers(start + 8u);
    // From pixels back to the mesh, and on to the gradient.
    let m = at.linear;
    let back = vec4f(m.w, -m.y, -m.z, m.x) / (m.x * m.w - m.y * m.z);
    let axes = vec4f(apply(own, back.xy), apply(own, back.zw));
    let shift = origin.xy - apply(axes, at.style.zw);
    return painted(place_vertex(vertex, at), at, cuts, origin.zw, axes, vec4f(shift, f32(start + 12u), form.w), form);
}

// The last circle through the point, of those from radius form.x at the origin to form.y at
// (form.z, 0): its parameter, and whether there is one.
fn on_cone(at: vec2f, form: vec4f) -> vec2f {
    let growth = form.y - form.x;
    let a = form.z * form.z - growth * growth;
    let b = at.x * form.z + form.x * growth;
    let c = dot(at, at) - form.x * form.x;
    let discriminant = b * b - a * c;
    // This form of the roots holds as `a` goes to zero.
    let q = b + select(1.0, -1.0, b < 0.0) * sqrt(max(discriminant, 0.0));
    let one = select(0.0, c / q, q != 0.0);
    let other = select(one, q / a, abs(a) > 1e-6);
    let later = max(one, other);
    let t = select(min(one, other), later, form.x + later * growth >= 0.0);
    return vec2f(t, f32(discriminant >= 0.0 && form.x + t * growth >= 0.0));
}

// A stop is two words: its offset and its colour.
fn gradient(position: f32, start: u32, count: u32, mixing: vec2f) -> vec4f {
    var t = position;
    if mixing.x == 1.0 {
        t = fract(t);
    } else if mixing.x == 2.0 {
        t = 1.0 - abs(fract(t * 0.5) * 2.0 - 1.0);
    }
    var low = 0u;
    var high = count - 1u;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if bitcast<f32>(data[start + 2u * middle]) <= t {
            low = middle;
        } else {
            high = middle;
        }
    }
    let offsets = vec2f(bitcast<f32>(data[start + 2u * low]), bitcast<f32>(data[start + 2u * high]));
    let share = select(f32(t >= offsets.y), saturate((t - offsets.x) / (offsets.y - offsets.x)), offsets.y > offsets.x);
    let below = unpack4x8unorm(data[start + 2u * low + 1u]);
    let above = unpack4x8unorm(data[start + 2u * high + 1u]);
    return select(premultiply(mix(below, above, share)), mix(premultiply(below), premultiply(above), share), mixing.y > 0.0);
}

fn texel(at: vec2f) -> vec4f {
    return textureLoad(first, vec2i(clamp(at, vec2f(0.0), vec2f(textureDimensions(first)) - 1.0)), 0);
}

// Mitchell and Netravali's cubic, with B = C = 1/3.
fn mitchell(distance: vec2f) -> vec2f {
    let x = abs(distance);
    let near = (7.0 * x - 12.0) * x * x + 16.0 / 3.0;
    let far = ((12.0 - 7.0 / 3.0 * x) * x - 20.0) * x + 32.0 / 3.0;
    return select(far, near, x < vec2f(1.0)) / 6.0;
}

fn bicubic(at: vec2f) -> vec4f {
    let corner = floor(at - 0.5) - 0.5;
    var sum = vec4f(0.0);
    for (var tap = 0; tap < 16; tap++) {
        let center = corner + vec2f(f32(tap % 4), f32(tap / 4));
        let weights = mitchell(center - at);
        sum += texel(center) * (weights.x * weights.y);
    }
    return clamp(sum, vec4f(0.0), vec4f(saturate(sum.a)));
}

@fragment
fn painted_fragment(in: Painted) -> @location(0) vec4f {
    let pixel = pixel_center(in.position);
    let at = apply(in.axes, pixel) + in.origin.xy;
    var color: vec4f;
    if PAINT <= 2u {
        var found = vec2f(at.x, 1.0);
        if PAINT == 1u {
            found = on_cone(at, in.form);
        } else if PAINT == 2u {
            const TURN = 6.283185307;
            found.x = (fract(atan2(at.y, at.x) / TURN) * TURN - in.form.x) / (in.form.y - in.form.x);
        }
        color = gradient(found.x, u32(in.origin.z), u32(in.origin.w), in.style.zw) * found.y;
    } else if PAINT == 3u {
        color = texel(at);
    } else if PAINT == 4u {
        color = textureSampleLevel(first, smooth_sampler, at / vec2f(textureDimensions(first)), in.origin.z);
    } else {
        color = bicubic(at);
    }
    let coverage = clip_coverage(pixel, in.clip_axes, in.clip_edges, in.style.y) * in_chunk(pixel, in.cell_axes, in.cell);
    return color * (in.style.x * coverage);
}
