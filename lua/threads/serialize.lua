---Messages that hold copies of their tensors.
return require('threads.messages').module(false)
