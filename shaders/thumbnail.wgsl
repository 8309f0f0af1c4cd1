// The kept picture of a dense group. It ends at the edges of a quad, as the group's own meshes
// would, and does not fade there. So groups that abut show no seam.
//
// `box` has the quad's two sides, and row 5 its corner. Row 6 leads from pixels to the picture's
// texels, and row 7 has that map's translation and the picture's corner in its page. Row 8 has its
// size. Row 9 has how much of a texel the group's box covered: inside, in the last column, in the last
// row, and in both.

@vertex
fn thumbnail_vertex(@builtin(vertex_index) index: u32, in: Rows) -> Quad {
    return quad_at(snap(in.row5.xy + apply(in.box, unit_corner(index))), in);
}

@fragment
fn thumbnail_fragment(in: Quad) -> @location(0) vec4f {
    let at = clamp(apply(in.row6, pixel_center(in.position)) + in.row7.xy, vec2f(0.5), in.row8.xy - 0.5);
    let color = textureSampleLevel(first, smooth_sampler, (at + in.row7.zw) / vec2f(textureDimensions(first)), 0.0);
    let last = saturate(at - in.row8.xy + 1.5);
    let covered = mix(mix(in.row9.x, in.row9.y, last.x), mix(in.row9.z, in.row9.w, last.x), last.y);
    return color * (shown(in) / max(max(covered, color.a), 1e-3));
}
