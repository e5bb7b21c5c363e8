#!/usr/bin/env python3
"""Convert a SmolLM2 folder of safetensors to one GGUF file: to-gguf.py FOLDER FILE

Needs: pip install gguf safetensors ml_dtypes
"""
import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  teaches numpy bfloat16
from safetensors.numpy import load_file

folder, target = map(Path, sys.argv[1:])
config = json.loads((folder / "config.json").read_text())
tokenizer = json.loads((folder / "tokenizer.json").read_text())
heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
head_size = config["hidden_size"] // heads

out = gguf.GGUFWriter(target, "llama")
out.add_name(folder.name)
out.add_block_count(layers)
out.add_context_length(config["max_position_embeddings"])
out.add_embedding_length(config["hidden_size"])
out.add_feed_forward_length(config["intermediate_size"])
out.add_head_count(heads)
out.add_head_count_kv(config["num_key_value_heads"])
out.add_layer_norm_rms_eps(config["rms_norm_eps"])
out.add_rope_freq_base(config["rope_theta"])

vocabulary = tokenizer["model"]["vocab"]
special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
tokens = sorted(vocabulary, key=vocabulary.get)
out.add_tokenizer_model("gpt2")
out.add_tokenizer_pre("smollm")
out.add_token_list(tokens)
out.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
for name, weights in load_file(folder / "model.safetensors").items():
    if ".q_proj." in name or ".k_proj." in name:
        # llama.cpp rotates neighbouring rows, where the checkpoint pairs a head's two halves.
        weights = weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    out.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights.astype("float32" if weights.ndim == 1 else "float16"))

out.write_header_to_file()
out.write_kv_data_to_file()
out.write_tensors_to_file()
out.close()
