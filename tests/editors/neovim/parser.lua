local steps = require("steps")

vim.cmd("edit a.aug")
steps.sees_highlighting()
steps.finish()
