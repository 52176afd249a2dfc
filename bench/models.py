"""The examples of transformers against PyTorch and llama.cpp, with random weights of real models' shapes.

Usage: models.py [THREADS]. llama.cpp is timed if llama-bench is on the PATH and Python has gguf.
"""

import io
import itertools
import json
import os
import re
import shutil
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
import transformers
from sides import HERE, measure, ours
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

THREADS = int(sys.argv[1]) if sys.argv[1:] else 1
ROUNDS, TOKENS, VOCABULARY = 3, 64, 49152


def start(example: str, *arguments: object) -> subprocess.Popen:
    command = ["luajit", HERE.parent / "examples" / example, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, env=os.environ | {"OMP_NUM_THREADS": str(THREADS)})


def best(work: Callable[[], object], calls: int = 1) -> float:
    times = []
    for _ in range(ROUNDS + 1):
        began = time.perf_counter()
        for _ in range(calls):
            work()
        times.append((time.perf_counter() - began) / calls)
    return min(times)


def save_tokenizer(folder: Path) -> None:
    """Byte-level, with as many merges as a real one has. Digits are never merged."""
    words = ("".join(word) for size in (2, 3, 4) for word in itertools.product(string.ascii_lowercase, repeat=size))
    merged = list(itertools.islice(words, VOCABULARY - 256))
    vocabulary = {token: id for id, token in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()) + merged)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [(word[:-1], word[-1]) for word in merged]))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.save(str(folder / "tokenizer.json"))


def run_llama(folder: Path) -> tuple[float, float, float]:
    """The seconds for each token and until the first, and the peak memory in bytes."""
    began, child = time.perf_counter(), start("llama.lua", folder, "12345678", "--tokens", TOKENS)
    child.stdout.read(100)
    first = last = time.perf_counter()
    peak = 0
    while (text := child.stdout.read(100)) not in (b"", b"\n"):
        last = time.perf_counter()
        peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()))])
    assert child.wait() == 0, text
    return (last - first) / (TOKENS - 1), first - began, peak * 1024


def llama_cpp(model: transformers.LlamaForCausalLM, folder: Path) -> float:
    import gguf

    config, path = model.config, folder / "model.gguf"
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(2048)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("no_vocab")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, x in model.named_parameters():
        data, kind = (x.view(torch.uint8), gguf.GGMLQuantizationType.BF16) if x.dim() == 2 else (x.float(), None)
        writer.add_tensor(names.get_name(name, (".weight",)), data.numpy(), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    command = f"llama-bench -m {path} -p 0 -n {TOKENS} -t {THREADS} -r {ROUNDS} -o json"
    return 1 / max(json.loads(subprocess.run(command.split(), capture_output=True, check=True).stdout)[0]["samples_ts"])


@torch.no_grad()
def llama(folder: Path) -> None:
    sizes = dict(hidden_size=576, intermediate_size=1536, num_hidden_layers=30, num_attention_heads=9, num_key_value_heads=3)
    config = transformers.LlamaConfig(vocab_size=VOCABULARY, tie_word_embeddings=True, eos_token_id=None, **sizes)
    model = transformers.LlamaForCausalLM(config).to(torch.bfloat16).eval()
    model.save_pretrained(folder)
    size, prompt = (folder / "model.safetensors").stat().st_size, torch.arange(8)[None]
    each, first, peak = map(min, zip(*(run_llama(folder) for _ in range(ROUNDS))))
    peer = best(lambda: model.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=TOKENS)) / TOKENS
    bandwidth = 2**29 / measure([ours(THREADS, 1)], "memory/copy", THREADS)[0][0]
    print(f"Llama, a token\t{each * 1e3:.1f}\t{peer / each:.2f}")
    if shutil.which("llama-bench"):
        print(f"Llama, a token, against llama.cpp\t{each * 1e3:.1f}\t{llama_cpp(model, folder) / each:.2f}")
    print(f"Llama, the first token\t{first * 1e3:.0f}")
    print(f"Llama reads its weights at {size / each / bandwidth:.0%} of the bandwidth of a copy, {bandwidth / 1e9:.0f} GB/s")
    print(f"Llama's peak memory is its file's size and {(peak - size) / 1e6:.0f} MB")


@torch.no_grad()
def bert(folder: Path) -> None:
    model = transformers.BertModel(transformers.BertConfig(vocab_size=VOCABULARY), add_pooling_layer=False).eval()
    model.save_pretrained(folder)
    (folder / "lines").write_text(("12345678" * 16 + "\n") * (3 * ROUNDS + 1))
    with start("embed.lua", folder, folder / "lines") as child:
        times = [time.perf_counter() for _ in io.BufferedReader(child.stdout)]
    own = min(later - earlier for earlier, later in zip(times, times[3:])) / 3
    print(f"BERT-base, 128 tokens\t{own * 1e3:.1f}\t{best(lambda: model(torch.arange(128)[None]), 3) / own:.2f}")


def gpt(folder: Path) -> None:
    """The model of examples/gpt.lua, with its default sizes."""
    letters, width, heads, length, batch, steps = string.printable[:64], 128, 4, 64, 16, 30
    (folder / "text").write_text(letters * 100)
    options = ["--steps", steps * (ROUNDS + 1), "--every", steps, "--sample", 0, "--save", folder / "gpt.safetensors"]
    times = [float(word) for word in re.findall(rb"([\d.]+) s\n", start("gpt.lua", folder / "text", *options).communicate()[0])]
    own = min(later - earlier for earlier, later in zip(times, times[1:])) / steps

    def weights(*sizes: int) -> torch.Tensor:
        return (torch.randn(sizes) * 0.02 if sizes[1:] else torch.ones(sizes)).requires_grad_()

    shapes = [(width,), (3 * width, width), (width, width), (width,), (4 * width, width), (width, 4 * width)]
    embedding, last, blocks = weights(len(letters), width), weights(width), [[weights(*s) for s in shapes] for _ in range(4)]
    parameters = [embedding, last, *itertools.chain(*blocks)]
    optimiser, half = torch.optim.AdamW(parameters), width // heads // 2
    angles = torch.arange(length)[:, None] * 10000 ** (torch.arange(half) / -half)
    cos, sin = angles.cos().repeat(1, 2), angles.sin().repeat(1, 2)

    def rope(x: torch.Tensor) -> torch.Tensor:
        return x * cos + torch.cat((-x[..., half:], x[..., :half]), -1) * sin

    def step() -> None:
        text = torch.randint(len(letters), (batch, length + 1))
        x = F.embedding(text[:, :-1], embedding)
        for first, qkv, out, second, up, down in blocks:
            q, k, v = F.linear(F.layer_norm(x, (width,), first), qkv).view(batch, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            seen = F.scaled_dot_product_attention(rope(q), rope(k), v, is_causal=True)
            x = x + F.linear(seen.transpose(1, 2).reshape(x.shape), out)
            x = x + F.linear(F.gelu(F.linear(F.layer_norm(x, (width,), second), up)), down)
        scores = F.linear(F.layer_norm(x, (width,), last), embedding)
        optimiser.zero_grad()
        F.cross_entropy(scores.flatten(0, 1), text[:, 1:].flatten()).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimiser.step()

    print(f"GPT, a training step\t{own * 1e3:.1f}\t{best(step, steps) / own:.2f}")


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(THREADS)
    print("work\tours, ms\tpeer/ours")
    for benchmark in (gpt, bert, llama):
        with tempfile.TemporaryDirectory() as name:
            save_tokenizer(Path(name))
            benchmark(Path(name))
