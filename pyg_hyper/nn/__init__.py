"""Hypergraph layers and whole models."""

from pyg_hyper.nn.conv.all_deep_sets_conv import AllDeepSetsConv, DeepSets
from pyg_hyper.nn.conv.all_set_conv import AllSetConv, Pool, SetFunction
from pyg_hyper.nn.conv.all_set_transformer_conv import AllSetTransformerConv, AttentionPooling
from pyg_hyper.nn.conv.base import HyperMessagePassing, States
from pyg_hyper.nn.conv.hcha_conv import HCHAConv
from pyg_hyper.nn.conv.hgnn_conv import HGNNConv
from pyg_hyper.nn.conv.hgnn_plus_conv import HGNNPlusConv
from pyg_hyper.nn.fusion import GroupFusion
from pyg_hyper.nn.models.all_set import AllDeepSets, AllSetTransformer
from pyg_hyper.nn.models.base import BasicHyperGNN
from pyg_hyper.nn.models.hcha import HCHA
from pyg_hyper.nn.models.hgnn import HGNN, HGNNPlus

__all__ = [
    "HCHA",
    "HGNN",
    "AllDeepSets",
    "AllDeepSetsConv",
    "AllSetConv",
    "AllSetTransformer",
    "AllSetTransformerConv",
    "AttentionPooling",
    "BasicHyperGNN",
    "DeepSets",
    "GroupFusion",
    "HCHAConv",
    "HGNNConv",
    "HGNNPlus",
    "HGNNPlusConv",
    "HyperMessagePassing",
    "Pool",
    "SetFunction",
    "States",
]
