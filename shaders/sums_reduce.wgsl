// Adds up runs of strip sums in a fixed order. The host adds each lane's few runs in f64.
// arguments[0]: sums per strip.

// The first strip of each run, and then the number of strips.
@group(0) @binding(0) var<storage, read> run_starts: array<u32>;
@group(0) @binding(1) var<storage, read> strip_sums: array<f32>;
@group(0) @binding(2) var<storage, read_write> run_sums: array<f32>;

fn run(index: u32) {
    let sums = launch.arguments[0];
    let run = index / sums;
    let end = run_starts[run + 1];
    var total = 0f;
    for (var strip = run_starts[run]; strip < end; strip++) {
        total += strip_sums[strip * sums + index % sums];
    }
    run_sums[index] = total;
}
