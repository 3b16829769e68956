vars:
  app: {type: string, required: true, pattern: "^[a-z0-9-]+$"}
  team: {type: string, default: tills, enum: [tills, ovens]}
