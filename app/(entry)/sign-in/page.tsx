import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { EntryCard } from "@/app/(entry)/_components/entry-card";
import { EntryForm } from "@/app/(entry)/_components/entry-form";
import { SignOnChoice } from "@/app/(entry)/_components/sign-on-choice";
import { Callout } from "@/app/_ui/callout";
import { Code } from "@/app/_ui/code-block";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { loadSignInState, loadSignOn } from "@/server/api/entry-pages";
import { pathAfterSignIn } from "@/server/core/team/sign-in-path";
import { SIGN_ON_REFUSALS, signOnPath, toRefusal } from "@/server/core/team/single-sign-on";

interface SignInPageProps {
  searchParams: Promise<{ next?: string | string[]; error?: string | string[] }>;
}

export default async function SignInPage({ searchParams }: SignInPageProps): Promise<ReactNode> {
  const query = await searchParams;
  const next = pathAfterSignIn([query.next].flat()[0]);
  const state = await loadSignInState();
  if (state === "signed-in") redirect(next);
  if (state === "no-owner") {
    return (
      <EntryCard title="Welcome to Muster" description="Nobody has an account here yet.">
        <p className="text-base">
          Open the one-time link that Muster printed in the terminal when it started. It creates the owner.
        </p>
        <p className="mt-3 text-fg-muted">
          Lost it? Restart <Code>muster serve</Code> for a new one.
        </p>
      </EntryCard>
    );
  }
  const signOn = await loadSignOn();
  const [error] = [query.error].flat();
  const refusal = signOn && error !== undefined ? toRefusal(error) : null;
  const isConnecting = refusal === "needs-password";
  const offered = isConnecting ? null : signOn;
  const footnote = (
    <>
      Forgot your password? Ask an admin for a reset link, or run <Code>muster user recover</Code> on the
      server.
    </>
  );
  return (
    <EntryCard title="Sign in" description="Approve, watch and measure your workflows." footnote={footnote}>
      {refusal && (
        <Callout tone={isConnecting ? "info" : "danger"} className="mb-4">
          {SIGN_ON_REFUSALS[refusal]}
        </Callout>
      )}
      {offered && <SignOnChoice {...offered} next={next} />}
      <EntryForm
        action="sign-in/email"
        submitLabel="Sign in"
        next={isConnecting ? signOnPath(next) : next}
        isSecondary={offered !== null}
      >
        <Field label="Email">
          <Input name="email" type="email" autoComplete="username" required autoFocus={!offered} />
        </Field>
        <Field label="Password">
          <Input name="password" type="password" autoComplete="current-password" required />
        </Field>
      </EntryForm>
    </EntryCard>
  );
}
