// The host's own pipeline in examples/own_pass.rs: flat triangles, given in clip space.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn vertex(@location(0) position: vec4f, @location(1) color: vec4f) -> Corner {
    return Corner(position, color);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return corner.color;
}
