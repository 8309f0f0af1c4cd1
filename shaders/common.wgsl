// What every program shares. Positions are in the pixels of the surface's own space, and move to
// their place in the target by a whole number of pixels only at the end. So a picture does not
// depend on where in a texture it is drawn, and so not on what else survived culling.

@group(0) @binding(0) var<storage, read> data: array<u32>;
@group(1) @binding(0) var first: texture_2d<f32>;
@group(1) @binding(1) var second: texture_2d<f32>;
@group(1) @binding(2) var smooth_sampler: sampler;

// `place` holds the move to the target's viewport, and the size of its pixels in clip space.
fn to_clip(position: vec2f, place: vec4f) -> vec4f {
    return vec4f((position + place.xy) * place.zw + vec2f(-1.0, 1.0), 0.0, 1.0);
}

// On the rasteriser's own grid, a later move by whole pixels rounds nothing.
fn snap(position: vec2f) -> vec2f {
    return round(position * 256.0) / 256.0;
}

fn apply(linear: vec4f, vector: vec2f) -> vec2f {
    return linear.xy * vector.x + linear.zw * vector.y;
}

// The host may have moved the viewport, so the pixel comes from a varying, rid of its rounding.
fn pixel_center(position: vec2f) -> vec2f {
    return floor(position) + 0.5;
}

fn premultiply(color: vec4f) -> vec4f {
    return vec4f(color.rgb * color.a, color.a);
}

// The share of a pixel inside a box, from its distances within the near and far edges.
fn box_coverage(near: vec2f, far: vec2f) -> f32 {
    let inside = max(saturate(near + 0.5) + saturate(far + 0.5) - 1.0, vec2f(0.0));
    return inside.x * inside.y;
}

// The share of a pixel inside a round rectangle, whose axes are scaled to pixels.
fn clip_coverage(pixel: vec2f, axes: vec4f, edges: vec4f, radius: f32) -> f32 {
    let at = apply(axes, pixel);
    let near = at - edges.xy;
    let far = edges.zw - at;
    let corner = radius - min(near, far);
    let rounded = select(1.0, saturate(radius + 0.5 - length(corner)), radius > 0.0 && all(corner > vec2f(0.0)));
    return min(box_coverage(near, far), rounded);
}
