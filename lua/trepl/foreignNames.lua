---Our names for what NumPy and PyTorch call something else, by the last part of their name in lower
---case and without underscores. Names that differ only in those two ways need no entry.
local foreignNames = {}

for theirs, ours in
  ([[
  arange=torch.range array=torch.Tensor asarray=torch.Tensor tensor=torch.Tensor ndarray=torch.Tensor
  empty=torch.Tensor fromnumpy=torch.Tensor
  astensor=torch.Tensor full=Tensor:fill fulllike=Tensor:fill identity=torch.eye
  concatenate=torch.cat concat=torch.cat hstack=torch.cat vstack=torch.cat append=torch.cat
  shape=Tensor:size ndim=Tensor:dim dtype=Tensor:type astype=Tensor:type to=Tensor:type
  tolist=Tensor:totable item=Tensor:squeeze ravel=torch.flatten expanddims=Tensor:unsqueeze
  swapaxes=Tensor:transpose moveaxis=Tensor:permute movedim=Tensor:permute tile=torch.repeatTensor
  repeat=torch.repeatTensor broadcastto=Tensor:expand ascontiguousarray=Tensor:contiguous
  indexselect=Tensor:index take=Tensor:index takealongaxis=torch.gather arraysplit=torch.chunk
  argwhere=torch.nonzero clip=torch.clamp absolute=torch.abs fabs=torch.abs negative=torch.neg
  multiply=torch.cmul divide=torch.cdiv truedivide=torch.cdiv subtract=torch.csub power=torch.pow
  square=torch.pow reciprocal=torch.cinv maximum=torch.cmax minimum=torch.cmin amax=torch.max
  amin=torch.min average=torch.mean percentile=torch.quantile histogram=torch.histc
  arcsin=torch.asin arccos=torch.acos arctan=torch.atan arctan2=torch.atan2 rint=torch.round
  greater=torch.gt greaterequal=torch.ge less=torch.lt lessequal=torch.le notequal=torch.ne
  arrayequal=torch.equal allclose=torch.dist isclose=torch.dist countnonzero=torch.count
  outer=torch.ger inner=torch.dot vdot=torch.dot tensordot=torch.einsum inv=torch.inverse
  pinv=torch.pinverse solve=torch.gesv lstsq=torch.gels cholesky=torch.potrf choleskysolve=torch.potrs
  eigh=torch.symeig eigvalsh=torch.symeig eigvals=torch.eig matrixrank=torch.rank diagonal=torch.diag
  convolve=torch.conv2 correlate=torch.xcorr2 permutation=torch.randperm shuffle=torch.randperm
  randint=torch.random choice=torch.multinomial standardnormal=torch.randn defaultrng=torch.Generator
  savez=torch.save savetxt=torch.save loadtxt=torch.load genfromtxt=torch.load readcsv=torch.load
  setdefaultdtype=torch.setdefaulttensortype autograd=torch.grad requiresgrad=torch.grad
  float32=torch.FloatTensor float64=torch.DoubleTensor float16=torch.HalfTensor uint8=torch.ByteTensor
  int32=torch.IntTensor int64=torch.LongTensor bool=torch.ByteTensor compile=torch.fuse
  conv1d=nn.TemporalConvolution conv2d=nn.SpatialConvolution conv3d=nn.VolumetricConvolution
  convtranspose2d=nn.SpatialFullConvolution convtranspose3d=nn.VolumetricFullConvolution
  maxpool1d=nn.TemporalMaxPooling maxpool2d=nn.SpatialMaxPooling maxpool3d=nn.VolumetricMaxPooling
  avgpool2d=nn.SpatialAveragePooling avgpool3d=nn.VolumetricAveragePooling
  adaptiveavgpool2d=nn.SpatialAdaptiveAveragePooling adaptivemaxpool2d=nn.SpatialAdaptiveMaxPooling
  batchnorm1d=nn.BatchNormalization batchnorm2d=nn.SpatialBatchNormalization
  batchnorm3d=nn.VolumetricBatchNormalization layernorm=nn.LayerNormalization
  dropout2d=nn.SpatialDropout embedding=nn.LookupTable flatten=nn.View dense=nn.Linear
  upsample=nn.SpatialUpSamplingNearest zeropad2d=nn.SpatialZeroPadding
  reflectionpad2d=nn.SpatialReflectionPadding modulelist=nn.Container
  mseloss=nn.MSECriterion l1loss=nn.AbsCriterion nllloss=nn.ClassNLLCriterion bceloss=nn.BCECriterion
  crossentropyloss=nn.CrossEntropyCriterion smoothl1loss=nn.SmoothL1Criterion
  kldivloss=nn.DistKLDivCriterion eval=nn.Module:evaluate train=nn.Module:training
  zerograd=nn.Module:zeroGradParameters statedict=nn.Module:parameters
  namedparameters=nn.Module:parameters children=nn.Module:listModules
  clipgradnorm=optim.clipNorm lrscheduler=optim.schedule dataloader=loader.batches
  imagefolder=image.folder imread=image.load imwrite=image.save imshow=gnuplot.imagesc
]]):gmatch('(%w+)=(%S+)')
do
  foreignNames[theirs] = ours
end

return foreignNames
