// The steps of filters, masks and blend modes. Each writes one box of a texture, unblended.

fn second_picture(in: Quad) -> Picture {
    return Picture(in.row4, in.row5, in.row6, in.row7, u32(in.style.w));
}

// Rows 3 to 6 are the columns of a colour matrix, and row 7 is its constant.
@fragment
fn matrix_fragment(in: Quad) -> @location(0) vec4f {
    let color = straight(sample(first, first_picture(in), pixel_center(in.position)));
    return premultiply(saturate(mat4x4f(in.row3, in.row4, in.row5, in.row6) * color + in.row7));
}

// The mean of a block of texels, as many each way as row 3 says.
@fragment
fn shrink_fragment(in: Quad) -> @location(0) vec4f {
    let picture = first_picture(in);
    let block = vec2u(in.row3.xy);
    let corner = apply(picture.axes, floor(in.position)) + picture.origin.xy;
    var sum = vec4f(0.0);
    for (var tap = 0u; tap < block.x * block.y; tap++) {
        sum += convert(load(first, picture, corner + vec2f(f32(tap % block.x), f32(tap / block.x))), picture.flags);
    }
    return sum / f32(block.x * block.y);
}

// Along one axis. Row 3 has the step between taps, the taps to each side, and the deviation.
@fragment
fn blur_fragment(in: Quad) -> @location(0) vec4f {
    let picture = first_picture(in);
    let center = floor(in.position) + picture.origin.xy;
    // Each weight is the last times a ratio that itself shrinks by a constant factor.
    var ratio = exp(-0.5 / (in.row3.w * in.row3.w));
    let decay = ratio * ratio;
    var weight = 1.0;
    var total = 1.0;
    var sum = load(first, picture, center);
    for (var tap = 1.0; tap <= in.row3.z; tap += 1.0) {
        weight *= ratio;
        ratio *= decay;
        total += 2.0 * weight;
        sum += (load(first, picture, center - in.row3.xy * tap) + load(first, picture, center + in.row3.xy * tap)) * weight;
    }
    return convert(sum / total, picture.flags);
}

// As the blur, but row 3 ends with 1 to grow or -1 to shrink.
@fragment
fn morphology_fragment(in: Quad) -> @location(0) vec4f {
    let picture = first_picture(in);
    let center = floor(in.position) + picture.origin.xy;
    var most = vec4f(-1.0);
    for (var tap = -in.row3.z; tap <= in.row3.z; tap += 1.0) {
        most = max(most, load(first, picture, center + in.row3.xy * tap) * in.row3.w);
    }
    return convert(most * in.row3.w, picture.flags);
}

fn luminosity(color: vec3f) -> f32 {
    return dot(color, vec3f(0.3, 0.59, 0.11));
}

fn extremes(color: vec3f) -> vec2f {
    return vec2f(min(color.r, min(color.g, color.b)), max(color.r, max(color.g, color.b)));
}

fn with_luminosity(color: vec3f, wanted: f32) -> vec3f {
    let chroma = color - luminosity(color);
    let range = extremes(chroma);
    return wanted + chroma * min(1.0, min(wanted / max(-range.x, 1e-6), (1.0 - wanted) / max(range.y, 1e-6)));
}

fn with_saturation_of(color: vec3f, other: vec3f) -> vec3f {
    let own = extremes(color);
    let wanted = extremes(other);
    return (color - own.x) * ((wanted.y - wanted.x) / max(own.y - own.x, 1e-6));
}

fn hard_light(top: vec3f, under: vec3f) -> vec3f {
    return select(1.0 - 2.0 * (1.0 - top) * (1.0 - under), 2.0 * top * under, top <= vec3f(0.5));
}

// The modes of Compositing and Blending Level 1, numbered as peniko's `Mix`.
fn blend(mode: u32, top: vec3f, under: vec3f) -> vec3f {
    switch mode {
        case 1u: { return top * under; }
        case 2u: { return top + under - top * under; }
        case 3u: { return hard_light(under, top); }
        case 4u: { return min(top, under); }
        case 5u: { return max(top, under); }
        case 6u: { return saturate(under / max(1.0 - top, vec3f(1e-6))); }
        case 7u: { return 1.0 - saturate((1.0 - under) / max(top, vec3f(1e-6))); }
        case 8u: { return hard_light(top, under); }
        case 9u: {
            let lit = select(sqrt(under), ((16.0 * under - 12.0) * under + 4.0) * under, under <= vec3f(0.25));
            return under + (2.0 * top - 1.0) * select(lit - under, under * (1.0 - under), top <= vec3f(0.5));
        }
        case 10u: { return abs(top - under); }
        case 11u: { return top + under - 2.0 * top * under; }
        case 12u: { return with_luminosity(with_saturation_of(top, under), luminosity(under)); }
        case 13u: { return with_luminosity(with_saturation_of(under, top), luminosity(under)); }
        case 14u: { return with_luminosity(top, luminosity(under)); }
        case 15u: { return with_luminosity(under, luminosity(top)); }
        default: { return top; }
    }
}

// A Porter-Duff operator: each input's factor is a constant plus a multiple of the other's alpha.
// With style.x set, the arithmetic operator instead, and with style.y, a luminance mask.
@fragment
fn composite_fragment(in: Quad) -> @location(0) vec4f {
    let pixel = pixel_center(in.position);
    let a = sample(first, first_picture(in), pixel);
    var b = sample(second, second_picture(in), pixel);
    b.a = select(b.a, dot(b.rgb, vec3f(0.2126, 0.7152, 0.0722)), in.style.y > 0.0);
    let k = in.row3;
    let result = saturate(select(a * (k.x + k.y * b.a) + b * (k.z + k.w * a.a), k.x * a * b + k.y * a + k.z * b + k.w, in.style.x > 0.0));
    return min(result, vec4f(result.a));
}

// The colour that, painted over the second picture, blends the first with it. Row 3 has the mode
// (16 is plus-lighter), and whether to do that painting too.
@fragment
fn blend_fragment(in: Quad) -> @location(0) vec4f {
    let pixel = pixel_center(in.position);
    let top = sample(first, first_picture(in), pixel) * in.style.x;
    let under = sample(second, second_picture(in), pixel);
    var mixed = vec4f(mix(top.rgb, blend(u32(in.row3.x), straight(top).rgb, straight(under).rgb) * top.a, under.a), top.a);
    if in.row3.x == 16.0 {
        let sum = saturate(top + under);
        let alpha = (sum.a - under.a) / max(1.0 - under.a, 1e-6);
        mixed = vec4f(sum.rgb - (1.0 - alpha) * under.rgb, alpha);
    }
    return mixed + under * ((1.0 - mixed.a) * in.row3.y);
}
