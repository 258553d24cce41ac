import pytest
import torch
from oracles import close, column, index_of
from torch_geometric.nn import MessagePassing

from pyg_hyper.nn import HGNNPlusConv, HyperMessagePassing

pytestmark = pytest.mark.usefixtures("route")


@pytest.mark.parametrize("fuse", [True, False])
def test_default_layer_aggregates_twice(fuse):
    conv = HyperMessagePassing("mean")
    conv.fuse = fuse
    close(
        conv(column(1, 2, 4), index_of([0, 1], [1, 2]), torch.tensor([1, 3])), column(1.5, 2.625, 3)
    )


def test_a_message_for_each_stage():
    class Difference(HyperMessagePassing):
        def message(self, x_i, x_j, stage):
            return x_j if stage == "to_edges" else x_j - x_i

    close(Difference()(column(1, 2, 4), index_of([0, 1], [1, 2])), column(2, 5, 2))


@pytest.mark.parametrize("fuse", [True, False])
def test_an_update_for_each_stage(fuse):
    class Residual(HyperMessagePassing):
        def update(self, inputs, x, stage):
            return 10 * inputs if stage == "to_edges" else inputs + x[1]

    conv = Residual("max")
    conv.fuse = fuse
    close(conv(column(1, 2, 4), index_of([0, 1], [1, 2])), column(21, 42, 44))


def test_own_fused_method_is_used():
    class Doubled(HyperMessagePassing):
        def message(self, x_j):
            raise AssertionError("the fused method stands for this")

        def message_and_aggregate(self, edge_index, x):
            return 2 * super().message_and_aggregate(edge_index, x)

    close(Doubled()(column(1, 2), index_of([0, 1])), column(12, 12))


def test_propagate_takes_a_raw_index():
    conv, index = HyperMessagePassing(), index_of([0, 1], [1])
    close(conv.propagate(index, x=column(1, 2, 4)), column(3, 2))
    close(conv.propagate(index, x=column(1, 2, 4), size=(3, 3)), column(3, 2, 0))


def test_a_hook_cannot_spoil_the_cached_coefficients():
    conv, x, index = HyperMessagePassing("mean"), column(1, 2, 4), index_of([0, 1], [1, 2])

    def overwrite(module, args):
        args[2]["weight"].zero_()

    vandal = HGNNPlusConv(1, 1).double()
    vandal.register_propagate_forward_pre_hook(overwrite)
    vandal(x, index)
    close(conv(x, index), column(1.5, 2.25, 3))


def test_private_names_that_we_rely_on():
    module = MessagePassing()
    for step in ("propagate", "message", "aggregate", "message_and_aggregate"):
        assert vars(module)[f"_{step}_forward_hooks"] == vars(module)[f"_{step}_forward_pre_hooks"]
    assert {"_explain", "_edge_mask", "_apply_sigmoid", "inspector"} <= vars(module).keys()
    assert {"_orig_propagate", "_set_jittable_templates"} <= vars(MessagePassing).keys()
