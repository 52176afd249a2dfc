-- Matrix products on one thread in Relight, oneDNN and OpenBLAS, in billions of operations a second.
-- Relight itself hands the largest Float products to oneDNN, a tile at a time.
local ffi = require('ffi')
local torch = require('torch')

ffi.cdef([[
int dnnl_sgemm(char, char, int64_t, int64_t, int64_t, float, const float *, int64_t, const float *,
               int64_t, float, float *, int64_t);
void cblas_sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float,
                 float *, int);
void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                 double, double *, int);
void omp_set_num_threads(int);
const char *openblas_get_corename(void);
]])
torch.setnumthreads(1)
torch.inverse(torch.eye(2)) -- Loads OpenBLAS, with the kernels that Relight chooses.
local openblas, onednn = ffi.load('libopenblas.so.0'), ffi.load(arg[1] or 'dnnl')
ffi.load('libgomp.so.1').omp_set_num_threads(1)
local ROW_MAJOR, PLAIN = 101, 111

local function rates(kind, rows, inner, columns)
  local a, b = torch.rand(rows, inner):type(kind), torch.rand(inner, columns):type(kind)
  local c = a.new(rows, columns)
  local gemm = kind == 'torch.FloatTensor' and openblas.cblas_sgemm or openblas.cblas_dgemm
  local left, right, result, no = a:data(), b:data(), c:data(), ('N'):byte()
  local ways = {
    function()
      c:mm(a, b)
    end,
    function()
      gemm(
        ROW_MAJOR,
        PLAIN,
        PLAIN,
        rows,
        columns,
        inner,
        1,
        left,
        inner,
        right,
        columns,
        0,
        result,
        columns
      )
    end,
    kind == 'torch.FloatTensor' and function()
      onednn.dnnl_sgemm(
        no,
        no,
        rows,
        columns,
        inner,
        1,
        left,
        inner,
        right,
        columns,
        0,
        result,
        columns
      )
    end or nil,
  }
  local operations, best = 2 * rows * inner * columns, {}
  local calls = math.ceil(1e9 / operations)
  for _ = 1, 9 do
    for i, way in ipairs(ways) do
      local timer = torch.Timer()
      for _ = 1, calls do
        way()
      end
      best[i] = math.max(best[i] or 0, math.floor(operations * calls / timer:time().real / 1e9))
    end
  end
  return table.concat(best, '\t')
end

print(("OpenBLAS's kernels: %s"):format(ffi.string(openblas.openblas_get_corename())))
print('rows x inner x columns\tFloat: ours\tOpenBLAS\toneDNN\tDouble: ours\tOpenBLAS')
for _, sizes in ipairs({
  { 32, 32, 32 },
  { 4, 1024, 4096 },
  { 64, 784, 256 },
  { 256, 256, 256 },
  { 512, 512, 512 },
  { 1024, 1024, 1024 },
  { 2000, 1000, 1000 },
}) do
  print(
    table.concat(sizes, 'x'),
    rates('torch.FloatTensor', unpack(sizes)),
    rates('torch.DoubleTensor', unpack(sizes))
  )
end
