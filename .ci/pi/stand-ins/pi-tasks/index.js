// Only as much of pi-tasks as shows that it is installed.
export default (pi) =>
  pi.registerTool({
    name: "TaskCreate",
    label: "TaskCreate",
    description: "Does nothing",
    parameters: { type: "object", properties: {} },
    execute: async () => ({ content: [], details: undefined }),
  });
