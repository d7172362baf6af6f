// Part of every kernel: its arguments, and the entry point. That calls the kernel's `run` with a
// flat index over a 2-D dispatch.

struct Launch {
    // Each kernel says what its arguments mean.
    arguments: vec4u,
    // Invocations from this index on have no work.
    invocations: u32,
}
var<immediate> launch: Launch;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * groups.x * GROUP_SIZE + id.x;
    if index < launch.invocations {
        run(index);
    }
}
