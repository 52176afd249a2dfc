"""Saves small random models as published ones are saved, and records in cases.json the greedy text and the
sentence vectors that transformers gives for them. The tokenizers are trained on the text file that is given."""
import json
import os
import sys

import torch
import transformers as t
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

t.logging.set_verbosity_error()
t.logging.disable_progress_bar()
torch.set_grad_enabled(False)
torch.manual_seed(1)
corpus = open(sys.argv[1], encoding="utf-8").read()
SIZES = dict(vocab_size=400, hidden_size=48, intermediate_size=80, num_hidden_layers=2, num_attention_heads=6)


def byte_level(processor):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    special = ["<s>", "<pad>", "</s>"]
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=special, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([corpus], trainer)
    tokenizer.post_processor = processor
    return tokenizer


def word_piece():
    tokenizer = Tokenizer(models.WordPiece())
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordPieceTrainer(vocab_size=400, special_tokens=["[PAD]", "[UNK]", "[CLS]", "[SEP]"], show_progress=False)
    tokenizer.train_from_iterator([corpus], trainer)
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def write(path, value):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w") as file:
        json.dump(value, file)


def edit(path, *removed, **changed):
    write(path, {key: value for key, value in json.load(open(path)).items() if key not in removed} | changed)


def save(name, model, tokenizer, dtype=torch.float32, **saving):
    """Biases and norms start as zeros and ones, which would hide mistakes, and small weights would hide attention."""
    for key, parameter in model.named_parameters():
        parameter.normal_(1 if "norm.weight" in key.lower() else 0, 0.25)
    model.to(dtype).save_pretrained(name, **saving)
    tokenizer.save(f"{name}/tokenizer.json")


def greedy(name, tokenizer, prompt):
    model = t.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ids = torch.tensor([tokenizer.encode(prompt).ids or [model.config.bos_token_id]])
    return model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=24, do_sample=False)[0, ids.size(1) :].tolist()


texts, vectors = [], []
plain, with_start = byte_level(None), byte_level(processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 0)]))
LLAMA3 = dict(rope_type="llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, original_max_position_embeddings=64)


def language_model(name, kind, tokenizer, prompt, dtype=torch.float32, saving={}, after=None, **settings):
    config = t.AutoConfig.for_model(kind, **SIZES, bos_token_id=0, eos_token_id=2, **settings)
    save(name, t.AutoModelForCausalLM.from_config(config), tokenizer, dtype, **saving)
    if after:
        after(name)
    written = greedy(name, tokenizer, prompt)
    ends = t.GenerationConfig.from_pretrained(name).eos_token_id
    written = [id for id in written if id not in (ends if isinstance(ends, list) else [ends])]
    texts.append(dict(folder=name, prompt=prompt, text=tokenizer.decode(written)))


def with_older_names(name):
    edit(f"{name}/config.json", "rope_parameters", "head_dim", rope_theta=500.0, rope_scaling=LLAMA3)


def ending_early(name):
    edit(f"{name}/generation_config.json", eos_token_id=[2, greedy(name, plain, "A tensor")[9]])


language_model("tied", "llama", plain, "Héllo, tensors", torch.bfloat16, num_key_value_heads=2, tie_word_embeddings=True)
language_model("sharded", "llama", with_start, corpus[:900], torch.float16, dict(max_shard_size="40KB"), head_dim=12)
language_model("biased", "llama", plain, "", attention_bias=True, mlp_bias=True, rms_norm_eps=0.01)
language_model("llama3", "llama", with_start, corpus[:90], rope_parameters=LLAMA3 | dict(rope_theta=300.0))
language_model("older", "llama", with_start, corpus[:90], after=with_older_names)
language_model("linear", "llama", plain, corpus[:90], rope_parameters=dict(rope_type="linear", factor=3.0, rope_theta=90.0))
language_model("ending", "mistral", plain, "A tensor", after=ending_early, num_key_value_heads=3, sliding_window=None)
language_model("qwen2", "qwen2", plain, "-x 'y'", torch.bfloat16, num_key_value_heads=1)

LINES = ["A tensor is a view of a storage.", "Café!", "", corpus[:600].replace("\n", " ")]


def encoder(name, kind, head, tokenizer, limit=40, pool=lambda x: x.mean(0), dtype=torch.float32, **settings):
    model = head.from_config(t.AutoConfig.for_model(kind, **SIZES, max_position_embeddings=40, **settings))
    save(name, model, tokenizer, dtype)
    body = model.float().eval().base_model
    tokenizer.enable_truncation(limit)
    found = [pool(body(torch.tensor([tokenizer.encode(line).ids])).last_hidden_state[0]) for line in LINES]
    vectors.append(dict(folder=name, vectors=[vector.tolist() for vector in found]))


def as_sentence_transformer(name, mode, *more):
    kinds = enumerate(["Transformer", "Pooling", *more])
    write(f"{name}/modules.json", [dict(path=f"{i}_{kind}" if i else "", type=f"sentence_transformers.models.{kind}") for i, kind in kinds])
    modes = ["cls_token", "mean_tokens", "max_tokens", "mean_sqrt_len_tokens"]
    write(f"{name}/1_Pooling/config.json", {f"pooling_mode_{each}": each == mode for each in modes})
    write(f"{name}/sentence_bert_config.json", dict(max_seq_length=16, do_lower_case=False))


encoder("bert", "bert", t.AutoModel, word_piece())
encoder("pretraining", "bert", t.AutoModelForPreTraining, word_piece(), dtype=torch.float16, hidden_act="gelu_new")
weights = load_file("pretraining/model.safetensors") | {"bert.embeddings.position_ids": torch.arange(40)[None]}
older = {key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): x.clone() for key, x in weights.items()}
save_file(older, "pretraining/model.safetensors")
encoder("first", "bert", t.AutoModel, word_piece(), 16, lambda x: x[0] / x[0].norm())
as_sentence_transformer("first", "cls_token", "Normalize")
encoder("largest", "bert", t.AutoModel, word_piece(), 16, lambda x: x.amax(0), torch.bfloat16)
as_sentence_transformer("largest", "max_tokens")
encoder("roberta", "roberta", t.AutoModelForMaskedLM, byte_level(processors.RobertaProcessing(("</s>", 2), ("<s>", 0))), 38)

write("cases.json", dict(texts=texts, lines=LINES, vectors=vectors))
