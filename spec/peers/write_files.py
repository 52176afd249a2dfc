"""Writes pictures with Pillow and a file with h5py, into spec/fixtures."""
import struct
import zlib

import h5py
import numpy as np
from PIL import Image

y, x = np.mgrid[:8, :16]
colours = Image.fromarray(np.dstack([16 * x, 32 * y, 255 - 16 * x]).astype("u1"))
folder = "spec/fixtures/images/"
colours.save(folder + "progressive.jpg", quality=95, subsampling=0, progressive=True)
colours.convert("CMYK").save(folder + "cmyk.jpg", quality=95)
colours.save(folder + "really_png.JPG", "PNG")
Image.fromarray(x % 2 == 1).save(folder + "one_bit.png")
indexed = Image.fromarray((x % 2).astype("u1"), "P")
indexed.putpalette([255, 0, 0, 0, 0, 255])
indexed.save(folder + "palette_alpha.png", transparency=0)


def png(name, width, height, depth, kind, rows):
    """Pillow writes neither 16-bit colour nor a header that lies."""
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    with open(folder + name, "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in chunks:
            file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))


png("rgb16.png", 1, 1, 16, 2, b"\0" + struct.pack(">HHH", 1, 0x1234, 65535))
png("absurd.png", 2**31 - 1, 2**31 - 1, 8, 2, b"\0")
png("hollow.png", 16000, 16000, 8, 2, b"\0")

with h5py.File("spec/fixtures/h5py.h5", "w") as file:
    counted = np.arange(24).reshape(2, 3, 4)
    for code in "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split():
        file["types/" + code] = counted.astype(">" + code)
    file.create_dataset("packed", data=counted.astype("f4"), compression="gzip", shuffle=True)
    file.update(flags=[True, False], scalar=2.5, hollow=np.zeros((2, 0)), name="é", words=np.array([b"a", b"bc"]))
    file["wide"] = np.array([2**32 - 1], "u4")
    file["ring/back"] = file.create_group("ring")
    file["bad/huge"], file["bad/complex"] = np.array([2**63], "u8"), np.ones(1, "c8")
    file.create_dataset("bad/vast", (2**30, 2**30), "f8", chunks=(1, 1))


def dataset(file, name, kind, count, data):
    """For the types that NumPy lacks."""
    made = h5py.h5d.create(file.id, name, kind, h5py.h5s.create_simple((count,)))
    made.write(h5py.h5s.ALL, h5py.h5s.ALL, np.frombuffer(data, f"V{kind.get_size()}"), kind)


def virtual(file, name, source, path, shape, dtype):
    layout = h5py.VirtualLayout(shape, dtype)
    layout[...] = h5py.VirtualSource(source, path, shape)
    file.create_virtual_dataset(name, layout)


with h5py.File("spec/fixtures/kinds.h5", "w") as file:
    file["big_endian"] = np.array([1, 3e9], ">u4")
    bfloat16, spaced = h5py.h5t.IEEE_F32LE.copy(), h5py.h5t.FORTRAN_S1.copy()
    bfloat16.set_fields(15, 7, 8, 0, 7)
    bfloat16.set_size(2)
    dataset(file, b"bfloat16", bfloat16, 3, np.array([1.5, 2.0**-100, 2.0**100], "f4").view("u2")[1::2].tobytes())
    spaced.set_size(4)
    dataset(file, b"space_padded", spaced, 2, b"a b c   ")
    file["zero_padded"] = np.array([b"a\0b", b"c "], "S4")
    file["enum"] = np.array([-1, 1], h5py.enum_dtype({"low": -1, "high": 1}, "i1"))
    file["long_double"], file["tenth"] = np.array([0.5, -np.inf], "g"), np.array(["0.1"], "g")
    file.create_dataset("unwritten", (1000,), "f8", chunks=(2,), fill_time="never")[:2] = 1
    fields = [("id", ">u2"), ("blob", "V3"), ("name", h5py.string_dtype()), ("point", [("xy", "f4", 2)])]
    file["records"] = np.array([(1, b"abc", "ann", ([1, 2],)), (2, b"def", "é", ([3, 4],))], fields)
    file["records"].attrs.update(count=3, unit="m", tags=["a", "b"], id=2**53 + 1)
    file.attrs["rate"] = 0.5
    file.create_dataset("lzf", data=np.zeros(100), compression="lzf")
    file.create_dataset("ragged", (1,), h5py.vlen_dtype("i4"))
    file["dangling"], file["link"] = h5py.SoftLink("/none"), h5py.ExternalLink("h5py.h5", "/types")
    file.create_dataset("stored_outside", (4,), "u1", external="spec/fixtures/h5py.h5")
    virtual(file, "virtual", ".", "big_endian", (2,), "f8")
    virtual(file, "virtual_outside", "h5py.h5", "types/f4", (2, 3, 4), "f4")
    virtual(file, "virtual_by_link", ".", "link/f4", (2, 3, 4), "f4")
