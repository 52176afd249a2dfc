local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local LENGTHS = { 1, 2, 3, 4, 6, 7, 16, 30, 37, 62, 74 }

-- The defining sum, for rows of complex numbers.
local function transformed(z, sign, count)
  local rows = z:totable()
  local length = #rows[1]
  return reference.build({ #rows, count or length, 2 }, function(p)
    return reference.sum(length, function(k)
      local angle = sign * 2 * math.pi * ((p[2] - 1) * (k - 1) % length) / length
        - (p[3] - 1) * math.pi / 2
      local number = rows[p[1]][k]
      return (number[1] * math.cos(angle) - number[2] * math.sin(angle))
        / (sign > 0 and length or 1)
    end)
  end, reference.of(z).kind)
end

describe('Fourier transforms #numeric', function()
  it(
    'are the defining sums, for any length, type and count of rows',
    property(function(draw)
      local kind, length = draw:pick(reference.REALS), draw:pick(LENGTHS)
      local z = draw:input(kind, { draw:pick({ 1, 3, 9 }), length, 2 }, -1, 1)
      assert.close(transformed(z, -1), z:fft())
      assert.close(transformed(z, 1), torch.ifft(draw:result(kind, z:size():totable()), z))
      local x = z:select(3, 1)
      assert.close(
        transformed(x:unsqueeze(3):pad(3, 0, 1), -1, math.floor(length / 2) + 1),
        x:rfft()
      )
      assert.close(x, x:rfft():irfft(length))
    end)
  )

  it('find a tone in a long signal, whose length may be prime', function()
    for _, length in ipairs({ 16384, 20011, 40000 }) do
      for _, kind in ipairs({ 'torch.FloatTensor', 'torch.DoubleTensor' }) do
        local spectrum =
          torch.range(0, length - 1):mul(2 * math.pi * 123 / length):cos():type(kind):rfft()
        spectrum[124][1] = spectrum[124][1] - length / 2
        assert.is_true(spectrum:abs():max() < length * (kind:find('Float') and 3e-7 or 1e-13))
      end
    end
  end)

  it('give a row the same bits, whatever its neighbours hold', function()
    local rows = torch.FloatTensor():range(1, 9 * 24):sin():view(9, 24)
    rows[2]:fill(0 / 0)
    assert.identical(rows[1]:rfft(), rows:rfft()[1])
  end)

  it('say what a complex tensor is', function()
    assert.raises('a last dimension of size 2', torch.fft, torch.ones(8))
    assert.raises('n: expected a length', torch.irfft, torch.ones(1, 2))
  end)
end)
