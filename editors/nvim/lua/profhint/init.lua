local M = {}

---Optional: the same as setting `vim.g.profhint`, and it applies at once.
---@param options? profhint.Options
function M.setup(options)
  vim.g.profhint = options
  require('profhint.client').reconfigure()
end

---For a status line. Empty where there is no profile.
---@return string
function M.status()
  return (require('profhint.status').text():gsub('%%', '%%%%'))
end

---For a click on the status: it stops a recording, or else says more.
function M.click()
  vim.cmd.Profhint(require('profhint.status').is_recording() and 'stop' or 'status')
end

return M
