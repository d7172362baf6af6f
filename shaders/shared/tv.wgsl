// Total variation of one quad, from its differences to the right and down.

fn penalty(gradient: Field) -> vec4f {
    if ISOTROPIC {
        return sqrt(gradient.right * gradient.right + gradient.down * gradient.down);
    }
    return abs(gradient.right) + abs(gradient.down);
}

// Onto the dual norm's unit ball: a disc, or a square for anisotropic TV.
fn project_dual(p: Field) -> Field {
    if ISOTROPIC {
        let shrink = inverseSqrt(max(p.right * p.right + p.down * p.down, vec4(1f)));
        return Field(p.right * shrink, p.down * shrink);
    }
    return Field(clamp(p.right, vec4(-1f), vec4(1f)), clamp(p.down, vec4(-1f), vec4(1f)));
}

// The prox of `strength` times the penalty.
fn shrink(t: Field, strength: f32) -> Field {
    let p = project_dual(Field(t.right / strength, t.down / strength));
    return Field(t.right - strength * p.right, t.down - strength * p.down);
}
