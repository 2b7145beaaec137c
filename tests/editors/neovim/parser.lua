local steps = require("steps")

-- Highlighting needs no server, and a missing one is reported.
steps.listen()
vim.lsp.config("aug_lsp", { cmd = { "/absent/aug-lsp" } })
vim.cmd("edit a.aug")
steps.hears("aug-lsp: /absent/aug-lsp was not found, so nothing is checked")
steps.sees_highlighting()
steps.finish()
