// Copies runs of a page's indices so that they follow each other. A workgroup does one run.

struct Span {
    source: u32,
    destination: u32,
    count: u32,
}

@group(0) @binding(0) var<storage, read> spans: array<Span>;
@group(0) @binding(1) var<storage, read> page: array<u32>;
@group(0) @binding(2) var<storage, read_write> gathered: array<u32>;

const THREADS = 32u;

@compute @workgroup_size(THREADS)
fn gather(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let nth = group.y * groups.x + group.x;
    if nth < arrayLength(&spans) {
        let span = spans[nth];
        for (var at = thread; at < span.count; at += THREADS) {
            gathered[span.destination + at] = page[span.source + at];
        }
    }
}
