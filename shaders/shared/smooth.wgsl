// The quadratic penalty of one quad.

fn penalty(gradient: Field) -> vec4f {
    return 0.5 * (gradient.right * gradient.right + gradient.down * gradient.down);
}

// The prox of `strength` times the penalty.
fn shrink(t: Field, strength: f32) -> Field {
    return Field(t.right / (1 + strength), t.down / (1 + strength));
}
