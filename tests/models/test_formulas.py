"""Each architecture against its formula, worked one row at a time in plain loops."""

import math
from itertools import combinations

import numpy as np
import pytest
import torch

from ctr_helpers.models import MODELS
from ctr_helpers.models.attention import FieldAttention, MeanPooling, NormalisedAttention
from ctr_helpers.models.layers import Dropout, factorization_machine
from ctr_helpers.models.network import Network

FIELDS, WIDTH, HIDDEN = 4, 3, (5, 6)


def randomised(module):
    torch.manual_seed(0)
    for name, tensor in module.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(
                torch.rand_like(tensor) + 0.5 if "running_var" in name else torch.randn_like(tensor) / 2
            )
    return module.eval().requires_grad_(False)


def array(tensor):
    return tensor.numpy().astype(float)


def affine(layer, x):
    out = np.array(
        [sum(weight * value for weight, value in zip(row, x, strict=True)) for row in array(layer.weight)]
    )
    return out if layer.bias is None else out + array(layer.bias)


def perceptron(layers, x, slope=0.0):
    for layer in layers:
        if isinstance(layer, torch.nn.Linear):
            x = np.array([max(z, slope * z) for z in affine(layer, x)])
    return x


def softmax(scores):
    return np.array([math.exp(score) / sum(map(math.exp, scores)) for score in scores])


def attend(layer, e):
    out = []
    for i in range(FIELDS):
        scores = [
            affine(layer.query, e[i]) @ affine(layer.key, e[j]) / math.sqrt(WIDTH)
            + array(layer.bias)[j - i + FIELDS - 1]
            for j in range(FIELDS)
        ]
        out.append(e[i] + sum(share * affine(layer.value, e[j]) for j, share in enumerate(softmax(scores))))
    return np.array(out)


def fm(e, w):
    return sum(w) + sum(e[i] @ e[j] for i, j in combinations(range(FIELDS), 2))


def dcn_v2(m, e, w):
    x = x0 = e.ravel()
    for layer in m.crosses:
        low = affine(layer.down, x) if isinstance(layer.down, torch.nn.Linear) else x
        x = x0 * affine(layer.up, low) + x
    return affine(m.cross_logit, x) + affine(m.deep_logit, perceptron(m.deep, x0))


def difm(m, e, w):
    by_vector = affine(m.vector_wise[2], attend(m.vector_wise[0], e).ravel())
    factor = 1 + by_vector + affine(m.bit_wise[2], perceptron(m.bit_wise[1], e.ravel()))
    return fm([factor[i] * e[i] for i in range(FIELDS)], factor * w)


def fibinet(m, e, w):
    importance = perceptron(m.excite, [vector.mean() for vector in e])
    assert importance.any()
    products = [
        affine(m.bilinear, version[i]) * version[j]
        for version in (e, [importance[i] * e[i] for i in range(FIELDS)])
        for i, j in combinations(range(FIELDS), 2)
    ]
    return sum(w) + affine(m.logit, perceptron(m.deep, np.concatenate(products)))


def mmoe(m, e, w):
    gate = softmax(affine(m.gate, e.ravel()))
    mixed = sum(share * perceptron(expert, e.ravel()) for share, expert in zip(gate, m.experts, strict=True))
    return affine(m.tower[1], perceptron(m.tower[0], mixed))


def dnn(m, e, w):
    def block(layers, x):
        norm = layers[2]
        z = (perceptron(layers[:1], x) - array(norm.running_mean)) / np.sqrt(
            array(norm.running_var) + norm.eps
        )
        return z * array(norm.weight) + array(norm.bias)

    first = block(m.first, e.ravel())
    return affine(m.rest[1], block(m.rest[0], block(m.second, first) + affine(m.skip, first)))


def deepfm(m, e, w):
    return fm(e, w) + affine(m.logit, perceptron(m.deep, e.ravel()))


def gdcn(m, e, w):
    c = c0 = e.ravel()
    for layer in m.crosses:
        c = c0 * affine(layer.cross, c) / (1 + np.exp(-affine(layer.gate, c))) + c
    return affine(m.cross_logit, c) + affine(m.deep_logit, perceptron(m.deep, c0, slope=0.1))


@pytest.fixture
def inputs():
    generator = torch.Generator().manual_seed(1)
    return torch.randn(3, FIELDS, WIDTH, generator=generator), torch.randn(3, FIELDS, generator=generator)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (dcn_v2, {}),
        (dcn_v2, {"rank": 2}),
        (difm, {}),
        (fibinet, {"reduction": 1}),
        (mmoe, {"tower": 4}),
        (dnn, {}),
        (deepfm, {}),
        (gdcn, {}),
    ],
)
def test_architecture_matches_its_formula(formula, options, inputs):
    model = randomised(MODELS[formula.__name__](FIELDS, WIDTH, (*HIDDEN, 4), 0.3, **options))
    expected = [formula(model, array(e), array(w)) for e, w in zip(*inputs, strict=True)]
    np.testing.assert_allclose(model(*inputs), np.ravel(expected), rtol=1e-4, atol=1e-5)


def test_attention_matches_its_formula(inputs):
    layer = randomised(FieldAttention(FIELDS, WIDTH))
    np.testing.assert_allclose(layer(inputs[0]), [attend(layer, array(e)) for e in inputs[0]], atol=1e-5)


def test_the_two_controls_match_their_formulas(inputs):
    e = inputs[0]
    pooling, normalised = randomised(MeanPooling(FIELDS, WIDTH)), NormalisedAttention(FIELDS, WIDTH)
    with torch.no_grad():
        np.testing.assert_allclose(pooling(e), FieldAttention.forward(pooling, e), atol=1e-5)
        z = (e - e.mean(2, keepdim=True)) / e.std(2, keepdim=True, correction=0)
        shares = (normalised.query(z) @ normalised.key(z).mT / math.sqrt(WIDTH)).softmax(2)
        np.testing.assert_allclose(normalised(e), e + shares @ normalised.value(e), atol=1e-5)


def test_fm_sums_stay_float32_under_autocast(inputs):
    e, w = inputs[0].bfloat16(), inputs[1]
    with torch.autocast("cpu", torch.bfloat16):
        result = factorization_machine(e, w)
    np.testing.assert_allclose(
        result, [fm(array(a.float()), array(b)) for a, b in zip(e, w, strict=True)], atol=1e-5
    )


def test_network_looks_up_each_field_and_scales_numbers():
    network = randomised(Network([2, 3, 2], 1, WIDTH, MODELS["deepfm"](FIELDS, WIDTH, HIDDEN, 0.0)))
    codes, number = np.array([1, 2, 0]), 0.7
    norm = network.normalise
    z = (number - norm.running_mean.item()) / math.sqrt(norm.running_var.item() + norm.eps)
    rows = np.vstack([array(network.table)[[1, 4, 5]], z * array(network.directions)])
    expected = deepfm(network.architecture, rows[:, :-1], rows[:, -1]) + network.bias.item()
    logit = network(network.table, torch.tensor(codes + network.offsets)[None], torch.tensor([[number]]))
    np.testing.assert_allclose(logit, expected, rtol=1e-4)


def test_dropout_drops_its_share_of_every_unit_with_a_new_mask_each_step():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.2), torch.ones(500, 20)
    masks = torch.stack([dropout(ones) for _ in range(40)])
    assert set(masks.unique().tolist()) == {0, 1.25}
    np.testing.assert_allclose((masks == 0).float().mean((0, 1)), 0.2, atol=0.015)
    assert abs(np.corrcoef(masks[0].ravel(), masks[1].ravel())[0, 1]) < 0.04
    assert torch.equal(dropout.eval()(ones), ones)
