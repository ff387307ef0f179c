"""BERT, RoBERTa and DeBERTa-v3 as ONNX graphs.

The table of word vectors, which is most of a model's size, stays outside: a graph takes looked-up rows.
"""

import numpy as np

from sayso.encoders.catalog import Head
from sayso.encoders.checkpoint import Checkpoint, Floats
from sayso.encoders.graph import Graph


class Bert:
    _PROJECTIONS = ("query", "key", "value")
    _POOLER, _CLASSIFIER = "pooler.dense", "classifier"

    def __init__(self, checkpoint: Checkpoint, graph: Graph) -> None:
        self.checkpoint, self.graph = checkpoint, graph
        self.config = checkpoint.config
        self.width: int = self.config["hidden_size"]
        self.heads: int = self.config["num_attention_heads"]
        self.epsilon: float = self.config.get("layer_norm_eps", 1e-12)
        self._require(hidden_act="gelu", position_embedding_type="absolute")

    @property
    def window(self) -> int:
        return len(self._positions())

    def build(self, head: Head) -> str:
        x = self._embed()
        layers = self.config["num_hidden_layers"]
        for number in range(layers):
            layer = f"encoder.layer.{number}"
            attended = self._attend(x, f"{layer}.attention.self")
            if head is Head.CLASSES and number == layers - 1:
                # Only the first token reaches the classifier, which saves most of a layer.
                x, attended = (self.graph.op("Gather", part, np.array([0]), axis=1) for part in (x, attended))
            x = self._merge(attended, x, f"{layer}.attention.output")
            x = self._merge(self._expand(x, f"{layer}.intermediate.dense"), x, f"{layer}.output")
        if head is Head.CLASSES:
            return self._exact(self._activate(self._exact(x, self._POOLER)), self._CLASSIFIER)
        return self._exact(x, "qa_outputs") if head is Head.SPANS else x

    def _embed(self) -> str:
        graph = self.graph
        graph.input("mask", np.int32, ["batch", "tokens"])
        words = graph.input("words", np.float32, ["batch", "tokens", self.width])
        places = graph.op("Gather", self._positions(), graph.input("positions", np.int64, ["tokens"]))
        kinds = self.checkpoint["embeddings.token_type_embeddings.weight"]
        segments = graph.input("segments", np.int64, ["batch", "tokens"])
        segments = graph.op("Gather", kinds, graph.op("Min", segments, np.array(len(kinds) - 1)))
        return self._normalise(graph.op("Add", graph.op("Add", words, places), segments))

    def _positions(self) -> Floats:
        return self.checkpoint["embeddings.position_embeddings.weight"]

    def _normalise(self, x: str) -> str:
        return self.graph.op(
            "LayerNormalization", x, *self._pair("embeddings.LayerNorm"), epsilon=self.epsilon
        )

    def _attend(self, x: str, name: str) -> str:
        weights, biases = zip(*(self._pair(f"{name}.{part}") for part in self._PROJECTIONS), strict=True)
        projected = [self.graph.product(x, weight) for weight in weights]
        return self.graph.fused(
            "MultiHeadAttention", *projected, np.concatenate(biases), "mask", num_heads=self.heads
        )

    def _expand(self, x: str, name: str) -> str:
        weight, bias = self._pair(name)
        return self.graph.fused("BiasGelu", self.graph.product(x, weight), bias)

    def _merge(self, x: str, residual: str, name: str) -> str:
        weight, bias = self._pair(f"{name}.dense")
        product, norm = self.graph.product(x, weight), self._pair(f"{name}.LayerNorm")
        return self.graph.fused(
            "SkipLayerNormalization", product, residual, *norm, bias, epsilon=self.epsilon
        )

    def _activate(self, x: str) -> str:
        return self.graph.op("Tanh", x)

    def _exact(self, x: str, name: str) -> str:
        """A dense layer that keeps full precision."""
        weight, bias = self._pair(name)
        return self.graph.op("Add", self.graph.op("MatMul", x, weight.T), bias)

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self.checkpoint[f"{name}.weight"], self.checkpoint[f"{name}.bias"]

    def _require(self, **expected: object) -> None:
        for key, value in expected.items():
            if self.config.get(key, value) != value:
                raise ValueError(f"{key} is {self.config[key]!r}, and only {value!r} is supported")


class Roberta(Bert):
    _POOLER, _CLASSIFIER = "classifier.dense", "classifier.out_proj"

    def _positions(self) -> Floats:
        return super()._positions()[self.config.get("pad_token_id", 1) + 1 :]


class Deberta(Bert):
    """Attention also weighs each token against its distance from the other, in both directions."""

    _PROJECTIONS = ("query_proj", "key_proj", "value_proj")

    @property
    def window(self) -> int:
        return int(self.config["max_position_embeddings"])

    def _embed(self) -> str:
        self._require(conv_kernel_size=0, type_vocab_size=0, pooler_hidden_act="gelu")
        if not self.config.get("share_att_key") or self.config.get("position_biased_input", True):
            raise ValueError("of the DeBERTa models, only version 3 is supported")
        graph = self.graph
        mask = graph.input("mask", np.int32, ["batch", "tokens"])
        graph.input("buckets", np.int64, ["buckets"])
        distances = graph.input("distances", np.int64, ["tokens", "tokens"])
        shape = graph.op("Concat", graph.op("Shape", mask, end=1), np.array([self.heads, 1, 1]), axis=0)
        self._from_query = graph.op("Expand", distances, shape)
        self._from_key = graph.op("Expand", graph.op("Transpose", distances), shape)
        return self._normalise(graph.input("words", np.float32, ["batch", "tokens", self.width]))

    def _attend(self, x: str, name: str) -> str:
        graph = self.graph
        pairs = [self._pair(f"{name}.{part}") for part in self._PROJECTIONS]
        query, key, value = (graph.op("Add", graph.product(x, weight), bias) for weight, bias in pairs)
        scale = (3 * self.width / self.heads) ** -0.5
        as_query, as_key = (
            (self._distance_vectors() @ weight.T + bias) * scale for weight, bias in pairs[:2]
        )
        forward = self._against(query, as_key, self._from_query)
        backward = graph.op("Transpose", self._against(key, as_query, self._from_key), perm=[0, 1, 3, 2])
        bias = graph.op("Add", forward, backward)
        return graph.fused(
            "MultiHeadAttention", query, key, value, "", "mask", bias, num_heads=self.heads, scale=scale
        )

    def _against(self, x: str, vectors: Floats, distances: str) -> str:
        """For each head and pair of tokens, the first token's score against their distance."""
        graph = self.graph
        by_head = graph.op("Reshape", x, np.array([0, 0, self.heads, -1]))
        table = vectors.astype(np.float32).reshape(len(vectors), self.heads, -1).transpose(1, 0, 2)
        in_use = graph.op("Gather", table, "buckets", axis=1)
        scores = graph.fused(
            "FusedMatMul", graph.op("Transpose", by_head, perm=[0, 2, 1, 3]), in_use, transB=1
        )
        return graph.op("GatherElements", scores, distances, axis=3)

    def _distance_vectors(self) -> Floats:
        table = self.checkpoint["encoder.rel_embeddings.weight"]
        scale, shift = self._pair("encoder.LayerNorm")
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self.epsilon)
        return np.asarray((table - table.mean(axis=1, keepdims=True)) / spread * scale + shift, np.float32)

    def _activate(self, x: str) -> str:
        return self.graph.fused("Gelu", x)


# By `model_type` in config.json.
ARCHITECTURES: dict[str, type[Bert]] = {
    "bert": Bert,
    "roberta": Roberta,
    "xlm-roberta": Roberta,
    "deberta-v2": Deberta,
}
