import { PageHeader } from "../../ui/basics";

export function EntityPage() {
  return <PageHeader title="Entity" />;
}
