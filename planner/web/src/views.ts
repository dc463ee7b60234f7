// The page's questions, and the fields of each. A field's name is its flag without the dashes, unless it is an operand.

export interface Field {
  name: string;
  label: string;
  placeholder?: string;
  /** `model` is a name or a file, `text` is pasted or a file, and `flags` is typed as in a shell. */
  kind?: "model" | "text" | "file" | "files" | "flags";
  isOperand?: boolean;
  isWide?: boolean;
  /** The error if it is filled in and the command cannot take it. Without one, the field is hidden and passed over. */
  ifUnused?: string;
  /** The words for a flag's choices, where they are not plain. */
  choiceLabels?: Record<string, string>;
}

export interface View {
  id: string;
  tab: string;
  question: string;
  fields: Field[];
  moreFields: Field[];
  /** What the form holds at first. */
  example: Record<string, string>;
  /** The command that answers, and any that adds to its answer. */
  commands(values: URLSearchParams): [string, ...string[]];
}

const model: Field = { name: "model", label: "Model", kind: "model", isWide: true };
const task: Field = {
  name: "task",
  label: "Task",
  choiceLabels: {
    generate: "Generate text",
    prefill: "Read prompts",
    train: "Train",
    lora: "LoRA fine-tune",
    qlora: "QLoRA fine-tune",
    image: "Make images",
    video: "Make video",
  },
};
const precision: Field = { name: "precision", label: "Precision" };
const context: Field = { name: "context", label: "Context", placeholder: "such as 8k" };
const users: Field = { name: "users", label: "Users at once", placeholder: "1" };
const offload: Field = { name: "offload", label: "Offload to host RAM", isWide: true };
const region: Field = { name: "region", label: "Region", placeholder: "US" };
const currency: Field = { name: "currency", label: "Currency", placeholder: "USD" };
const electricity: Field = { name: "electricity", label: "Price of a kWh", placeholder: "such as 0.18" };
const details: Field = { name: "details", label: "Show the arithmetic", isWide: true };
const flags: Field = {
  name: "flags",
  label: "Other flags",
  kind: "flags",
  placeholder: "--help lists them",
  isWide: true,
};

const plan: View = {
  id: "plan",
  tab: "Plan a build",
  question: "What should I buy to run this?",
  fields: [
    { ...model, placeholder: "resnet50" },
    task,
    precision,
    context,
    users,
    { name: "tokens-per-second", label: "Tokens/s for each", placeholder: "any" },
    { name: "budget", label: "Budget before tax", placeholder: "in USD" },
    { name: "used", label: "Allow second-hand parts", isWide: true },
    offload,
  ],
  moreFields: [
    { name: "gpu", label: "GPU", placeholder: "the best" },
    { name: "gpus", label: "Number of GPUs", placeholder: "the best" },
    { name: "ssd", label: "SSD", placeholder: "such as 2T" },
    { name: "bulk", label: "Hard disk", placeholder: "4T" },
    { name: "ttft", label: "First token within", placeholder: "such as 2s" },
    { name: "optimize", label: "Search for" },
    { name: "tokens", label: "Tokens to train on", placeholder: "such as 2B" },
    { name: "deadline", label: "Deadline", placeholder: "such as 7d" },
    region,
    currency,
    { name: "utilization", label: "Busy", placeholder: "50%" },
    electricity,
    details,
    flags,
  ],
  // Without a hard disk, a build has the same price in the plan and in the ranking.
  example: { model: "gpt-oss-20b", budget: "3000", bulk: "0" },
  commands: (values) => (values.get("model")?.trim() ? ["gpuplan", "gpuplan rank"] : ["gpuplan"]),
};

const machine: View = {
  id: "machine",
  tab: "Try a machine",
  question: "What will this machine run?",
  fields: [
    { name: "gpu", label: "GPU or Mac", placeholder: "such as 4090, M4 Max or 2x 3090", isWide: true },
    { name: "gpus", label: "Number of GPUs", placeholder: "1" },
    { name: "ram", label: "RAM", placeholder: "such as 64G" },
    { ...model, placeholder: "all that it runs" },
    task,
    users,
    precision,
    context,
    offload,
  ],
  moreFields: [
    { name: "ram-speed", label: "RAM speed", placeholder: "ddr5-6000x2" },
    { name: "kv-precision", label: "KV cache" },
    { name: "prompt", label: "Prompt", placeholder: "such as 2k" },
    { name: "batch", label: "Batch", placeholder: "the model's" },
    { name: "from", label: "Measured rates from a report", kind: "file", isWide: true },
    { name: "all", label: "List older and smaller models too", isWide: true },
    details,
    flags,
  ],
  example: { gpu: "RTX 3090", ram: "64G" },
  commands: (values) => [values.get("model")?.trim() ? "gpuplan estimate" : "gpuplan models"],
};

const list: View = {
  id: "parts",
  tab: "Check a list",
  question: "Will these parts work together?",
  fields: [
    {
      name: "list",
      label: "Parts list",
      kind: "text",
      placeholder: "Paste from PCPartPicker, a cart or a spreadsheet, or type one part a line",
      isOperand: true,
      isWide: true,
    },
    { name: "circuit", label: "Wall circuit", placeholder: "the region's" },
    region,
    { name: "apply-remedies", label: "Mend the faults", isWide: true },
  ],
  moreFields: [model, task, precision, details, flags],
  example: {
    list: [
      "2x RTX 3090 Founders Edition, used, $700 each",
      "Ryzen 9 7950X",
      "ASUS ProArt X670E-Creator WiFi",
      "2x 32 GB DDR5",
      "Corsair RM750e",
      "Fractal Design Meshify 2 XL",
    ].join("\n"),
  },
  commands: () => ["gpuplan check"],
};

const rent: View = {
  id: "rent",
  tab: "Buy or rent",
  question: "When does buying beat the cloud?",
  fields: [
    { name: "price", label: "Machine's price" },
    { name: "cloud-per-hour", label: "Cloud, per hour" },
    { name: "utilization", label: "Busy", placeholder: "100%" },
    { name: "years", label: "Years", placeholder: "3" },
    { name: "watts", label: "Watts when busy", placeholder: "0" },
    electricity,
  ],
  moreFields: [
    { name: "idle-watts", label: "Watts when idle", placeholder: "0" },
    { name: "resale", label: "Resale value", placeholder: "0%" },
    currency,
    flags,
  ],
  example: { price: "2200", "cloud-per-hour": "0.70", utilization: "25%", watts: "450", electricity: "0.18" },
  commands: () => ["gpuplan breakeven"],
};

const ONE_REPORT = "This is checked against one report. Remove the other reports, or clear this to compare them.";

const reports: View = {
  id: "reports",
  tab: "Reports",
  question: "Is the machine healthy, and as ordered?",
  fields: [
    {
      name: "report",
      label: "One report to check, or several to compare",
      kind: "files",
      isOperand: true,
      isWide: true,
    },
    {
      name: "expect",
      label: "Cards that you ordered",
      placeholder: "such as 4x RTX 4090",
      isWide: true,
      ifUnused: ONE_REPORT,
    },
    { name: "plan", label: "The plan that it was built to", kind: "file", isWide: true, ifUnused: ONE_REPORT },
  ],
  moreFields: [flags],
  example: {},
  commands: (values) => [values.getAll("report").length > 1 ? "gpubench compare" : "gpubench check"],
};

export const VIEWS = { plan, machine, list, rent, reports };

export function fieldsOf(view: View): Field[] {
  return [...view.fields, ...view.moreFields];
}
