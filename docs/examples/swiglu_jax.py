"""The kernels of swiglu.cu as a JAX function, with its gradient."""

from pathlib import Path

import jax

import cuhitch
from cuhitch.jax import empty, launch

program = cuhitch.compile(Path(__file__).with_name("swiglu.cu").read_text())
forward, backward = program.kernel("swiglu"), program.kernel("swiglu_backward")


@jax.custom_vjp
def swiglu(a: jax.Array, b: jax.Array) -> jax.Array:
    return launch(forward, a, b, empty(a), a.size, grid=(a.size + 255) // 256, block=256)


def gradients(saved: tuple[jax.Array, jax.Array], dy: jax.Array) -> tuple[jax.Array, jax.Array]:
    a, b = saved
    grid = (a.size + 255) // 256
    return launch(backward, dy, a, b, empty(a), empty(b), a.size, grid=grid, block=256)


swiglu.defvjp(lambda a, b: (swiglu(a, b), (a, b)), gradients)

if __name__ == "__main__":
    a, b = jax.random.normal(jax.random.key(0), (2, 1000))
    found = jax.jit(jax.grad(lambda a: swiglu(a, b).sum()))(a)
    expected = jax.grad(lambda a: (jax.nn.silu(a) * b).sum())(a)
    print(jax.numpy.allclose(found, expected, atol=1e-5))  # True
