// Part of every kernel: its arguments, and a flat index over a 2-D dispatch.

struct Launch {
    // Each kernel says what its arguments mean.
    arguments: vec4u,
    // Invocations from this index on have no work.
    invocations: u32,
}
var<immediate> launch: Launch;

struct Invocation {
    @builtin(global_invocation_id) id: vec3u,
    @builtin(num_workgroups) groups: vec3u,
}

fn invocation_index(invocation: Invocation) -> u32 {
    return invocation.id.y * invocation.groups.x * GROUP_SIZE + invocation.id.x;
}
