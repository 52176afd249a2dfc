---What the `th` command changes for its whole Lua state.
return {
  ---Whether stored functions are revived from files on disk, unless a call says otherwise.
  trustsFiles = false,
  ---Whether `torch.class` may define a script's class again, as it may at the prompt.
  redefinesClasses = false,
}
