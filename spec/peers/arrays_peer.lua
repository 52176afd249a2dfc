local python = require('spec.peers.python')
local reference = require('spec.support.reference')
local system = require('spec.support.system')
local torch = require('torch')

describe('NumPy and PyTorch', function()
  it('read what we write', function()
    system.inFolder(function(folder)
      local tensors = {
        number = 2.5,
        empty = torch.FloatTensor(),
        flags = torch.ByteTensor({ 1, 0 }),
        wide = torch.LongTensor({ 2 ^ 32 - 1 }),
      }
      for _, kind in ipairs(reference.KINDS) do
        tensors[kind] = torch.range(0, 5):view(2, 3):type(('torch.%sTensor'):format(kind)):t()
        torch.save(('%s/%s.npy'):format(folder, kind), tensors[kind])
      end
      local dtype = { flags = 'bool', wide = 'uint32' }
      torch.save(folder .. '/stored.npz', tensors, { dtype = dtype })
      torch.save(folder .. '/packed.npz', tensors, { dtype = dtype, compress = true })
      torch.save(
        folder .. '/a.safetensors',
        tensors,
        { dtype = dtype, metadata = { ['é'] = '"/\n' } }
      )
      python(
        folder,
        [[
import numpy as np, safetensors, safetensors.torch
kinds = dict(Byte='u1', Char='i1', Short='i2', Int='i4', Long='i8', Half='f2', Float='f4', Double='f8')
expected = {kind: np.arange(6, dtype=code).reshape(2, 3).T for kind, code in kinds.items()}
for kind in kinds:
    np.testing.assert_array_equal(np.load(kind + '.npy', mmap_mode='r'), expected[kind], strict=True)
expected.update(number=np.float64(2.5), empty=np.zeros(0, 'f4'), flags=np.array([True, False]), wide=np.array([2**32 - 1], 'u4'))
tensors = {name: x.numpy() for name, x in safetensors.torch.load_file('a.safetensors').items()}
for arrays in np.load('stored.npz'), np.load('packed.npz'), tensors:
    assert set(arrays) == set(expected)
    for name in expected:
        np.testing.assert_array_equal(arrays[name], expected[name], strict=True)
assert safetensors.safe_open('a.safetensors', 'np').metadata() == {'é': '"/\n'}
]]
      )
    end)
  end)

  it('share tensors with us through DLPack, each side outliving the other', function()
    system.inFolder(function(folder)
      python(
        folder,
        [[
import ctypes, gc, weakref
import numpy as np, torch
lua, api, pointer = ctypes.CDLL('libluajit-5.1.so.2', ctypes.RTLD_GLOBAL), ctypes.pythonapi, ctypes.c_void_p
lua.luaL_newstate.restype, lua.lua_tolstring.restype = pointer, ctypes.c_char_p
api.PyCapsule_GetPointer.restype, api.PyCapsule_New.restype = pointer, ctypes.py_object
state = pointer(lua.luaL_newstate())
lua.luaL_openlibs(state)
def run(code):
    failed = lua.luaL_loadstring(state, code.encode()) or lua.lua_pcall(state, 0, 1, 0)
    result = lua.lua_tolstring(state, -1, None)
    assert not failed, result
    return result
run("ffi = require 'ffi' require 'torch'")
for name, used, versioned in (b'dltensor', b'used_dltensor', 'false'), (b'dltensor_versioned', b'used_dltensor_versioned', 'true'):
    for make in np.asarray, torch.from_numpy:
        array = np.arange(6.).reshape(2, 3).T
        capsule = ctypes.py_object(make(array).__dlpack__(max_version=(1, 0) if versioned == 'true' else None))
        address, watch = api.PyCapsule_GetPointer(capsule, name), weakref.ref(array)
        api.PyCapsule_SetName(capsule, used)
        run(f"x = torch.fromDLPack(ffi.cast('void *', {address}LL), {versioned}) x[3][1] = 9")
        assert array[2, 0] == 9
        del array, capsule
        gc.collect()
        assert watch() is not None and run('return x:sum()') == b'22'
        run('x = nil collectgarbage() collectgarbage()')
        assert watch() is None
    address = run(f"y = torch.range(1, 6):view(2, 3):t() return ('%.0f'):format(tonumber(ffi.cast('intptr_t', y:toDLPack({versioned}))))")
    y = torch.from_dlpack(api.PyCapsule_New(pointer(int(address)), name, None))
    y[2, 0] = 9
    assert run('return y[3][1]') == b'9' and y.tolist() == [ [1, 4], [2, 5], [9, 6] ]
    assert run('return tostring((pcall(y.resize, y, 100)))') == b'false'
    del y
    assert run('return y:resize(100):nElement()') == b'100'
]]
      )
    end)
  end)

  it("get a model's weights as the documentation says", function()
    system.inFolder(function(folder)
      local nn = require('nn')
      local model = nn.Sequential():add(nn.Linear(4, 8)):add(nn.Tanh()):add(nn.Linear(8, 2))
      torch.save(folder .. '/model.t7', model)
      system.run(('cd %s && %s model.t7 model.safetensors'):format(folder, system.t7))
      local code = system.read('docs/exchange.md'):match('```python\n(.-)```')
      local printed = python(folder, code .. 'print(model(torch.ones(4))[0].item())')
      assert.close(model:forward(torch.ones(4))[1], tonumber(printed), 1e-6)
    end)
  end)
end)
