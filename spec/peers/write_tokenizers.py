"""Trains tokenizers of several families on the text files that are given, and records what they make of
awkward texts. It writes NAME.json for each, and cases.json."""
import json
import random
import sys

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, processors, trainers
from tokenizers import normalizers as n
from tokenizers import pre_tokenizers as p

PIECES = [
    "the", " tensor", "Hello", " WORLD", "'s", "'LL", " don't", " do not", "1", "23", "4567", "²", "٣", "Ⅻ", " ", "  ",
    "\n", "\r\n", "\t", "\0", "\x0b", "\x85", "\xa0", "\u180e", "\u2003", "\u200d", "\ufeff", "\ufffd", "\ue000", ".", "!?",
    "_", "$", "^", "…", "«", "é", "e\u0301", "a\u0323\u0307\u0328", "Å", "ß", "İ", "ΟΔΟΣ", "ǅ", "ﬁ", "Ⓐ", "中文", "한글", "かが",
    "हिन्दी", "مرحبا", "😀", "👨‍👩‍👧", "<s>", "</s>", "<s", "<mask>", "[SEP]", "NewWord", "newword", "solo", "##", "x" * 120,
]
LLAMA = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
SPECIAL = ["<s>", "</s>", "[UNK]", "[SEP]"]

random.seed(1)
texts = [""] + ["".join(random.choices(PIECES, k=random.randint(1, 12))) for _ in range(300)]
lines = [line for path in sys.argv[1:] for line in open(path, encoding="utf-8")]
texts.append("".join(lines[:60]))
plain_bytes = p.ByteLevel(add_prefix_space=False, use_regex=False)
template = processors.TemplateProcessing(single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 1)])


def train(model, splitter, normalizer=None, processor=None, **options):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.normalizer = splitter, normalizer
    is_bpe = isinstance(model, models.BPE)
    trainer = trainers.BpeTrainer if is_bpe else trainers.WordPieceTrainer
    tokenizer.train_from_iterator(lines + texts[:20], trainer(vocab_size=1200, special_tokens=SPECIAL, show_progress=False, **options))
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True, rstrip=True, normalized=False)])
    tokenizer.add_tokens(["NewWord", AddedToken("solo", single_word=True)])
    tokenizer.post_processor = processor
    tokenizer.decoder = decoders.ByteLevel() if is_bpe else decoders.WordPiece()
    return tokenizer


every_byte = {"initial_alphabet": p.ByteLevel.alphabet()}
families = {
    "gpt2": train(models.BPE(), p.ByteLevel(add_prefix_space=False), None, processors.ByteLevel(), **every_byte),
    "roberta": train(models.BPE(), p.ByteLevel(), None, processors.RobertaProcessing(("</s>", 1), ("<s>", 0)), **every_byte),
    "llama3": train(models.BPE(ignore_merges=True), p.Sequence([p.Split(Regex(LLAMA), "isolated"), plain_bytes]), None,
                    processors.Sequence([processors.ByteLevel(), template]), **every_byte),
    "qwen": train(models.BPE(), p.Sequence([p.Split(Regex(LLAMA.replace("{1,3}", "")), "isolated"), plain_bytes]), n.NFC(), **every_byte),
    "smollm": train(models.BPE(), p.Sequence([p.Digits(True), p.ByteLevel(add_prefix_space=False)])),
    "falcon": train(models.BPE(), p.Sequence([p.Punctuation("contiguous"), p.ByteLevel(add_prefix_space=False), p.Digits(),
                                              p.Split(Regex("[0-9][0-9][0-9]"), "isolated")]), **every_byte),
    "clip": train(models.BPE(unk_token="[UNK]", fuse_unk=True, end_of_word_suffix="</w>"), p.Sequence([p.Whitespace(), plain_bytes]),
                  n.Sequence([n.NFKC(), n.Replace(Regex(r"\s+"), " "), n.Lowercase(), n.Strip()]), end_of_word_suffix="</w>"),
    "bert": train(models.WordPiece(), p.BertPreTokenizer(), n.BertNormalizer(), template),
    "cased": train(models.WordPiece(), p.BertPreTokenizer(), n.BertNormalizer(lowercase=False), processors.BertProcessing(("[SEP]", 3), ("<s>", 0))),
    "padded": train(models.WordPiece(), p.Sequence([p.Split("e", "merged_with_next"), p.Split(Regex(r"\d"), "merged_with_previous"), p.WhitespaceSplit()]),
                    n.Sequence([n.NFKD(), n.StripAccents(), n.Prepend("_")]), template),
}
families["padded"].enable_truncation(10, direction="left")
families["padded"].enable_padding(length=7, pad_to_multiple_of=2)

cases = {}
for name, tokenizer in families.items():
    tokenizer.save(name + ".json")
    tokenizer = Tokenizer.from_file(name + ".json")
    encoded = [tokenizer.encode(text).ids for text in texts]
    shuffled = [random.sample(ids, len(ids)) for ids in encoded]
    cases[name] = [dict(text=text, ids=ids, shuffled=other, decoded=tokenizer.decode(other)) for text, ids, other in zip(texts, encoded, shuffled)]
json.dump(cases, open("cases.json", "w"))
