// The blurred shadow of a round rectangle, with no offscreen pass.

// The normal distribution's integral to within 0.002, and exactly 0 and 1 beyond 3 deviations,
// where the ink box ends.
fn cumulative(deviations: vec4f) -> vec4f {
    let x = clamp(deviations / 3.0, vec4f(-1.0), vec4f(1.0));
    let square = x * x;
    let odd = x * (1.1945 + square * (-1.7396 + square * (2.0358 + square * (-1.418 + square * 0.4273))));
    return select(saturate(0.5 + odd), step(vec4f(0.0), x), square >= vec4f(1.0));
}

// Four strips across the two corners at one end. `depth` is how far the point is inside that end,
// and `sides` how far inside the two sides. All is in deviations.
fn corner_strips(depth: f32, sides: vec2f, radius: f32) -> f32 {
    let start = clamp(depth - 3.0, 0.0, radius);
    let height = (clamp(depth + 3.0, 0.0, radius) - start) / 4.0;
    let tops = start + vec4f(0.0, 1.0, 2.0, 3.0) * height;
    let weights = cumulative(depth - tops) - cumulative(depth - tops - height);
    let middles = tops + 0.5 * height;
    let insets = radius - sqrt(max(middles * (2.0 * radius - middles), vec4f(0.0)));
    return dot(weights, cumulative(sides.x - insets) + cumulative(sides.y - insets) - 1.0);
}

// Row 5 has the axes, in deviations, row 6 the edges, row 7 the colour and row 8 the radius.
@fragment
fn shadow_fragment(in: Quad) -> @location(0) vec4f {
    let at = apply(in.row5, pixel_center(in.position));
    let radius = in.row8.x;
    var inside = vec4f(at - in.row6.xy, in.row6.zw - at);
    // Strips follow a corner best where it is steep, so they run out from the nearer pair of sides.
    inside = select(inside, inside.yxwz, min(inside.y, inside.w) < min(inside.x, inside.z));
    let middle = cumulative(inside - vec4f(0.0, radius, 0.0, radius));
    let straight = (middle.x + middle.z - 1.0) * (middle.y + middle.w - 1.0);
    let alpha = straight + corner_strips(inside.y, inside.xz, radius) + corner_strips(inside.w, inside.xz, radius);
    return in.row7 * (saturate(alpha) * shown(in));
}
