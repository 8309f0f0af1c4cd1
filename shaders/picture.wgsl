// Reading offscreen pictures: to draw one on a surface, or as the input of a filter step.

// Whether an input is resampled or changes colour space. Most are copied texel for pixel.
override GENERAL: bool = true;

const ALPHA_ONLY = 1u;
const TO_LINEAR = 2u;
const TO_SRGB = 4u;

struct Picture {
    // From pixels to the picture's grid; then that map's translation, and the move to its texture.
    axes: vec4f,
    origin: vec4f,
    // In the picture's grid: the texels that exist, and the box that it is cut to.
    stored: vec4f,
    crop: vec4f,
    flags: u32,
}

fn first_picture(in: Quad) -> Picture {
    return Picture(in.row8, in.row9, in.row10, in.row11, u32(in.style.z));
}

fn to_linear(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

fn to_srgb(color: vec3f) -> vec3f {
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}

fn straight(color: vec4f) -> vec4f {
    return vec4f(saturate(color.rgb / max(color.a, 1e-6)), color.a);
}

fn is_within(at: vec2f, box: vec4f) -> bool {
    return all(at >= box.xy) && all(at < box.zw);
}

fn load(texture: texture_2d<f32>, picture: Picture, at: vec2f) -> vec4f {
    let color = textureLoad(texture, vec2i(clamp(at, picture.stored.xy, picture.stored.zw - 0.5) + picture.origin.zw), 0);
    return select(vec4f(0.0), color, is_within(at, picture.stored));
}

fn convert(color: vec4f, flags: u32) -> vec4f {
    var result = color;
    if GENERAL && (flags & TO_LINEAR) != 0u {
        result = vec4f(to_linear(straight(color).rgb) * color.a, color.a);
    } else if GENERAL && (flags & TO_SRGB) != 0u {
        result = vec4f(to_srgb(straight(color).rgb) * color.a, color.a);
    }
    return select(result, vec4f(0.0, 0.0, 0.0, color.a), (flags & ALPHA_ONLY) != 0u);
}

fn sample(texture: texture_2d<f32>, picture: Picture, pixel: vec2f) -> vec4f {
    let at = apply(picture.axes, pixel) + picture.origin.xy;
    if !GENERAL {
        return convert(load(texture, picture, floor(at)), picture.flags);
    }
    let corner = floor(at - 0.5);
    let share = at - 0.5 - corner;
    let upper = mix(load(texture, picture, corner), load(texture, picture, corner + vec2f(1.0, 0.0)), share.x);
    let lower = mix(load(texture, picture, corner + vec2f(0.0, 1.0)), load(texture, picture, corner + 1.0), share.x);
    let texels_a_pixel = max(sqrt(picture.axes.xy * picture.axes.xy + picture.axes.zw * picture.axes.zw), vec2f(1e-30));
    let coverage = box_coverage((at - picture.crop.xy) / texels_a_pixel, (picture.crop.zw - at) / texels_a_pixel);
    return convert(mix(upper, lower, share.y) * coverage, picture.flags);
}

@fragment
fn picture_fragment(in: Quad) -> @location(0) vec4f {
    return sample(first, first_picture(in), pixel_center(in.position)) * shown(in);
}
