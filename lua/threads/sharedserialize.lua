---Messages that share their storages. Each can be loaded once.
return require('threads.messages').module(true)
