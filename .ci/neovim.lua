-- A user's session in Neovim. Run by .ci/editor, in a copy of the demo.

---@param what string
---@param condition fun(): boolean
local function await(what, condition)
  assert(vim.wait(60000, condition, 20), "timed out: " .. what)
  print("ok: " .. what .. "\n")
end

---@param rule string
---@return table|nil
local function shown(rule)
  return vim.iter(vim.diagnostic.get(0)):find(function(diagnostic)
    return diagnostic.code == rule
  end)
end

---@param name string
local function edit(name)
  vim.cmd.edit(vim.fn.fnameescape("a port [é] 100%/" .. name))
end

edit("kernels.dp.hpp")
await("a header's fault shows on opening, with its launch as evidence", function()
  local fault = shown("divergent-collective")
  return fault ~= nil and vim.inspect(fault.user_data.lsp.relatedInformation):find("smooth.dp.cpp", 1, true) ~= nil
end)

edit("new.cpp")
local line = "float f(float x) { return /* é😀 */ sycl::native::exp(x); }"
vim.api.nvim_buf_set_lines(0, 0, -1, true, { "#include <sycl/sycl.hpp>", line })
await("unsaved text is linted, and the right characters are underlined", function()
  local fault = shown("native-math")
  return fault ~= nil and line:sub(fault.col + 1, fault.end_col) == "sycl::native::exp"
end)

vim.api.nvim_win_set_cursor(0, { 2, (line:find("native")) })
vim.lsp.buf.hover()
await("hover shows the rule's page", function()
  local window = vim.b.lsp_floating_preview
  return window ~= nil and vim.fn.getbufline(vim.api.nvim_win_get_buf(window), 1)[1] == "# native-math"
end)

vim.lsp.buf.code_action({ apply = true })
await("the quick fix mends the line, and the diagnostic goes", function()
  return vim.api.nvim_get_current_line() == line:gsub("native::", "") and shown("native-math") == nil
end)

vim.fn.writefile({ "tragets = []" }, "sycl-lint.toml")
vim.cmd.write()
await("a broken configuration is shown", function()
  return vim.inspect(vim.diagnostic.get(0)):find("tragets") ~= nil
end)

vim.fn.delete("sycl-lint.toml")
vim.cmd.write()
await("and survived", function()
  return #vim.diagnostic.get(0) == 0
end)
