import type { ReactNode } from "react";
import { EntryCard } from "@/app/(entry)/_components/entry-card";
import { EntryForm } from "@/app/(entry)/_components/entry-form";
import { SignOnChoice } from "@/app/(entry)/_components/sign-on-choice";
import { ButtonLink } from "@/app/_ui/button";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { NewPasswordField } from "@/app/_ui/new-password-field";
import { loadLinkTerms, loadSignOn } from "@/server/api/entry-pages";
import { type AccessLinkKind, MAX_NAME_LENGTH } from "@/server/core/team/account";
import type { Role } from "@/server/core/team/actor";

function wordingFor(kind: AccessLinkKind, role: Role): { title: string; description: string } {
  switch (kind) {
    case "setup":
      return {
        title: "Set up Muster",
        description: "Create the owner's account. You can invite others later.",
      };
    case "invitation":
      return { title: "Join Muster", description: `You are invited with the ${role} role.` };
    case "recovery":
      return { title: "Set a new password", description: "Your other browsers will be signed out." };
  }
}

export default async function JoinPage({
  params,
}: {
  params: Promise<{ secret: string }>;
}): Promise<ReactNode> {
  const { secret } = await params;
  const link = await loadLinkTerms(secret);
  if (!link) {
    return (
      <EntryCard
        title="This link no longer works"
        description="It has been used, was revoked or has expired."
      >
        <p className="mb-4 text-center text-fg-muted">
          Ask an admin for a new one, unless you have an account.
        </p>
        <ButtonLink href="/sign-in" className="w-full">
          Sign in
        </ButtonLink>
      </EntryCard>
    );
  }
  const isNewAccount = link.kind !== "recovery";
  const signOn = link.kind === "invitation" && link.email !== null ? await loadSignOn() : null;
  return (
    <EntryCard {...wordingFor(link.kind, link.role)}>
      {signOn && <SignOnChoice {...signOn} next="/" />}
      <EntryForm
        action="redeem-link"
        submitLabel={isNewAccount ? "Create account" : "Set password"}
        next="/"
        isSecondary={signOn !== null}
      >
        <input type="hidden" name="secret" value={secret} />
        {isNewAccount && (
          <Field label="Name">
            <Input name="name" autoComplete="name" maxLength={MAX_NAME_LENGTH} required autoFocus />
          </Field>
        )}
        <Field label="Email">
          <Input
            name="email"
            type="email"
            autoComplete="username"
            defaultValue={link.email ?? ""}
            readOnly={link.email !== null}
            required
          />
        </Field>
        <NewPasswordField label="Password" name="password" />
      </EntryForm>
    </EntryCard>
  );
}
