"""Compiles every kernel variant that the launchers can choose, for sm_80 and sm_90. Needs no GPU.

It fails if a variant spills registers or uses atomics, or if a vector variant lacks wide loads.
"""

import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.runtime.jit import mangle_type

from pyg_hyper import Incidence
from pyg_hyper.ops.backends import triton_backend as backend
from pyg_hyper.ops.backends import triton_kernels as kernels


def variants():
    """Call each launcher on every tile shape, with rows long enough to need merging."""
    found = {}

    def record(kernel, programs, *args, **constants):
        signature, aligned = {}, []
        for number, (param, arg) in enumerate(zip(kernel.params, args, strict=False)):
            signature[param.name] = mangle_type(arg)
            if arg is None:
                constants[param.name] = None
            elif torch.is_tensor(arg) and not param.do_not_specialize_on_alignment:
                assert arg.data_ptr() % 16 == 0, f"'{param.name}' is not aligned"
                aligned.append(number)
            else:
                assert torch.is_tensor(arg) or param.do_not_specialize, param.name
            if torch.is_tensor(arg) and param.name == "chosen":
                arg.zero_()  # Nothing runs, but the launcher reads the result as ids.
        signature |= dict.fromkeys(constants, "constexpr")
        variant = kernel.__name__, signature, constants, aligned
        found[repr(variant)] = variant

    backend.launch = record
    csr = Incidence(torch.stack([torch.arange(100) % 3, torch.zeros(100).long()])).by_edge
    for dtype, width in product(backend.DTYPES, range(1, 300)):
        x, values = torch.zeros(3, width, dtype=dtype), torch.zeros(100)
        backend.spmm(x, values, csr)
        backend.spmm(x[:, 1:], None, csr) if width > 1 else None
        backend.segment_sum(x.new_zeros(100, width), csr)
        backend.sddmm(x, x[:1], 1, csr)
        backend.softmax(values, csr)
        backend.softmax_spmm(x, values, csr)
        backend.unpick(x, None, x.int(), csr)
        backend.arg_extreme(x, values, True, csr)
    return list(found.values())


def inspect(job):
    """The registers that a variant uses, and what is wrong with it."""
    (name, signature, constants, aligned), arch = job
    attrs = {(number,): [["tt.divisibility", 16]] for number in aligned}
    source = ASTSource(getattr(kernels, name), signature, constants, attrs)
    compiled = triton.compile(source, GPUTarget("cuda", arch, 32), backend.OPTIONS)
    with tempfile.NamedTemporaryFile() as cubin:
        cubin.write(compiled.asm["cubin"])
        cubin.flush()
        tool = triton.knobs.nvidia.cuobjdump.path
        text = subprocess.check_output([tool, "-res-usage", "-sass", cubin.name], text=True)
    usage = {key: int(value) for key, value in re.findall(r"(REG|STACK|LOCAL):(\d+)", text)}
    bits = constants["VEC"] * (32 if signature["x"] == "*fp32" else 16)
    faults = {
        "spills": usage["STACK"] or usage["LOCAL"],
        "uses atomics": re.search(r"\b(ATOMG?|REDG?)\.", text),
        f"has no {bits}-bit load": bits > 32 and not re.search(rf"LDG\.E\S*\.{bits}", text),
    }
    where = f"{name} {signature['x']} {constants} on sm_{arch}"
    return usage["REG"], [f"{where} {fault}" for fault, present in faults.items() if present]


def main():
    jobs = list(product(variants(), (80, 90)))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        registers, faults = zip(*pool.map(inspect, jobs), strict=True)
    print(f"Triton {triton.__version__}: {len(jobs)} kernels, at most {max(registers)} registers")
    return "\n".join(fault for some in faults for fault in some) or 0


if __name__ == "__main__":
    sys.exit(main())
