-- The steps of test-neovim.sh: what a person would do in a policy, through Neovim's own client.

---@param what string
---@param holds fun(): boolean
local function expect(what, holds)
  assert(vim.wait(10000, holds, 20), what .. "\n" .. vim.inspect(vim.diagnostic.get(0)))
  io.write("ok: ", what, "\n")
end

---@param number integer
---@return string
local function line(number)
  return vim.fn.getline(number)
end

---@param method string
---@return table
local function request(method)
  local responses = assert(vim.lsp.buf_request_sync(0, method, vim.lsp.util.make_position_params(0, "utf-16"), 10000))
  return select(2, next(responses)).result
end

vim.fn.writefile({ 'let checks = ["just test"]' }, "tëam rules.apxp")
vim.cmd.edit("my policy.apxp")
vim.bo.fileformat = "dos"
vim.fn.setline(1, { 'use "tëam rules.apxp"', "allow   run checks", 'deny read "😀" becuase "no"', 'allow run "git push"' })

expect("a fault after an emoji is underlined", function()
  local fault = vim.diagnostic.get(0)[1]
  return fault ~= nil and line(fault.lnum + 1):sub(fault.col + 1, fault.end_col) == "becuase"
end)
expect("keywords are highlighted", function()
  return vim.fn.synIDattr(vim.fn.synID(2, 1, 1), "name") == "apxpOutcome"
end)

vim.fn.cursor(3, 1)
vim.lsp.buf.code_action({ apply = true })
expect("a quick fix mends it", function()
  return line(3) == 'deny read "😀" because "no"'
end)

vim.fn.cursor(4, 13)
expect("hover reads the pattern", function()
  return request("textDocument/hover").contents.value:find("Covers `git push`", 1, true) ~= nil
end)
vim.lsp.buf.code_action({ apply = true })
expect("a quick fix adds the grade, and no finding is left", function()
  return line(5) == 'grade MEDIUM run "git push"' and #vim.diagnostic.get(0) == 0
end)

vim.lsp.buf.format({ timeout_ms = 10000 })
expect("formatting tidies", function()
  return line(2) == "allow run checks"
end)

vim.fn.setline(6, 'deny run "git push --for"')
vim.fn.cursor(6, #line(6))
expect("options are completed", function()
  return vim.iter(request("textDocument/completion").items):any(function(item)
    return item.label == "--force"
  end)
end)

vim.fn.cursor(2, 12)
vim.lsp.buf.definition()
expect("a name leads to the file that defines it", function()
  return vim.fn.expand("%:t") == "tëam rules.apxp" and vim.fn.expand("<cword>") == "checks"
end)
